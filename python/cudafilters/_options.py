"""What frames a model wants."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Literal, get_args

from . import _arguments
from ._arguments import Backend

Fit = Literal["contain", "cover", "stretch"]
Dtype = Literal["native", "float16", "float32"]
Size = tuple[int | None, int | None]
Color = int | Sequence[int]
Numbers = float | Sequence[float]

_LARGEST_SIDE = 32768
_OPAQUE = 0xFF000000


@dataclasses.dataclass(frozen=True)
class Options:
    """The arguments of `open`, checked."""

    width: int | None
    height: int | None
    fit: str
    border_argb: int
    format: str
    dtype: str
    mean: tuple[float, ...]
    std: tuple[float, ...]
    filters: str
    backend: Backend
    cuda_device_id: int

    @staticmethod
    def of(
        size: Size | None,
        fit: Fit,
        border_color: Color,
        format: str,
        dtype: Dtype,
        mean: Numbers | None,
        std: Numbers | None,
        filters: str | None,
        backend: Backend,
        cuda_device_id: int,
    ) -> "Options":
        _arguments.check_device(backend, cuda_device_id)
        return Options(
            *_sides(size),
            _arguments.one_of("fit", fit, get_args(Fit)),
            _argb(border_color),
            _arguments.one_of("format", format, _arguments.FORMATS),
            _arguments.one_of("dtype", dtype, get_args(Dtype)),
            _numbers("mean", mean),
            _numbers("std", std),
            _arguments.description("filters", filters),
            backend,
            cuda_device_id,
        )


def _sides(size: Size | None) -> Size:
    if size is None:
        return None, None
    allowed = f"size is {size!r}, but must be (width, height), of which one may be None"
    if isinstance(size, str) or not isinstance(size, Iterable):
        raise TypeError(allowed)
    sides = [
        None if side is None else _arguments.whole("A side of size", side, 1, _LARGEST_SIDE)
        for side in size
    ]
    if len(sides) != 2 or not any(sides):
        raise ValueError(allowed)
    return sides[0], sides[1]


def _argb(color: Color) -> int:
    allowed = f"border_color is {color!r}, but must be (r, g, b), (r, g, b, a) or 0xRRGGBB"
    if isinstance(color, str):
        raise TypeError(allowed)
    if not isinstance(color, Iterable):
        number = _arguments.whole("border_color", color, 0, 0xFFFFFFFF)
        return number if number & _OPAQUE else number | _OPAQUE
    levels = [_arguments.whole("A level of border_color", level, 0, 255) for level in color]
    if len(levels) not in (3, 4):
        raise ValueError(allowed)
    return int.from_bytes(bytes((levels[3:] or [255]) + levels[:3]), "big")


def _numbers(name: str, given: Numbers | None) -> tuple[float, ...]:
    if given is None:
        return ()
    return tuple(
        _arguments.real(name, each) for each in (given if isinstance(given, Iterable) else [given])
    )
