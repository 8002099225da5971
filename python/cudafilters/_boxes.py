"""Boxes, as rows of (x1, y1, x2, y2) in a list or in any library's array."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from . import _arguments
from ._native import Reference, gst

Boxes = TypeVar("Boxes")

_ROWS = "boxes must be rows of (x1, y1, x2, y2)"
_FARTHEST = 2**30


def moved(boxes: Boxes, scale: tuple[float, float], offset: tuple[float, float]) -> Boxes:
    """Return them scaled and then shifted, as floats in the same kind of container."""
    given: Any = boxes
    if not hasattr(given, "shape"):
        given = list(given) if isinstance(given, Iterator) else given
        rows = [
            _like(row, (each * scale[at % 2] + offset[at % 2] for at, each in enumerate(corners)))
            for corners, row in zip(rows_of(given), given, strict=True)
        ]
        result = _like(given, rows)
    else:
        if tuple(given.shape) != (0,) and (len(given.shape) < 2 or given.shape[-1] != 4):
            raise ValueError(f"{_ROWS}, but their shape is {tuple(given.shape)}")
        # Past 1024, a float of 16 bits no longer tells halves of pixels apart.
        if given.dtype.itemsize < 4:
            given = given.float() if hasattr(given, "float") else given.astype("float32")
        result = given * 1.0
        for axis in 0, 1:
            result[..., axis::2] *= scale[axis]
            result[..., axis::2] += offset[axis]
    same_type: Boxes = result
    return same_type


def rows_of(boxes: object) -> list[list[float]]:
    rows = listed(boxes)
    if not isinstance(rows, Iterable):
        raise TypeError(_ROWS)
    result = []
    for row in map(listed, rows):
        if not isinstance(row, list | tuple) or len(row) != 4:
            raise ValueError(f"{_ROWS}, but one is {row!r}")
        result.append([_arguments.real("A box's side", each) for each in row])
    return result


def listed(values: object) -> object:
    """Return an array as lists, and anything else as it is."""
    return values.tolist() if hasattr(values, "tolist") else values


def covered(corners: list[float]) -> tuple[int, int, int, int]:
    """Return the x, y, width and height of all pixels that a box touches, from 0 on."""
    x1, y1, x2, y2 = (min(max(each, 0), _FARTHEST) for each in corners)
    x, y = math.floor(min(x1, x2)), math.floor(min(y1, y2))
    return x, y, math.ceil(max(x1, x2)) - x, math.ceil(max(y1, y2)) - y


def attach(buffer: Reference, boxes: object, labels: object, confidences: object) -> None:
    """Add them as regions of interest."""
    rows = [] if boxes is None else rows_of(boxes)
    names = _one_for_each("labels", labels, len(rows), "")
    shares = _one_for_each("confidences", confidences, len(rows), None)
    for corners, name, share in zip(rows, names, shares, strict=True):
        region = gst().gst_buffer_add_video_region_of_interest_meta(
            buffer, str(name).encode(), *covered(corners)
        )
        if share is not None:
            if not 0 <= _arguments.real("A confidence", share) <= 1:
                raise ValueError(f"A confidence is {share}, but must be from 0 to 1")
            text = f"detection,confidence=(double){float(share):f}".encode()
            gst().gst_video_region_of_interest_meta_add_param(
                region, gst().gst_structure_new_from_string(text)
            )


def _one_for_each(name: str, given: object, count: int, usual: object) -> list[Any]:
    values = [usual] * count if given is None else listed(given)
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a list, with one for each box")
    values = list(values)
    if len(values) != count:
        raise ValueError(f"There are {len(values)} {name}, but must be {count}: one for each box")
    return values


def _like(container: object, items: Iterable[Any]) -> Any:  # noqa: ANN401
    return tuple(items) if isinstance(container, tuple) else list(items)
