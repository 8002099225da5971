"""Checks of what a caller gives. Each returns the value, or says in an error what is allowed."""

import math
import operator
import os
from collections.abc import Collection
from typing import Literal, SupportsFloat, get_args

Backend = Literal["auto", "cuda", "cpu"]
Location = str | bytes | os.PathLike[str] | os.PathLike[bytes]

# Each of a tensor's formats, and the one that has its channels in 8 bits.
FORMATS = {
    name: name for name in "RGBP BGRP RGB BGR RGBA BGRA ARGB ABGR RGBx BGRx xRGB xBGR GRAY8".split()
} | {
    "GRAY16_LE": "GRAY8",
    "RGBA64_LE": "RGBA",
    "BGRA64_LE": "BGRA",
    "ARGB64_LE": "ARGB",
    "ABGR64_LE": "ABGR",
    "ARGB64": "ARGB",
}


def one_of(name: str, value: str, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        *others, last = map(repr, allowed)
        raise ValueError(f"{name} is {value!r}, but must be {', '.join(others)} or {last}")
    return value


def whole(name: str, value: int, least: int, most: int = 2**31 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, but must be a whole number") from None
    if not least <= number <= most:
        raise ValueError(f"{name} is {value}, but must be from {least} to {most}")
    return number


def real(name: str, value: SupportsFloat) -> float:
    """Return a finite number, also from an array that holds just one."""
    if not hasattr(value, "__float__"):
        raise TypeError(f"{name} is {value!r}, but must be a number")
    if not math.isfinite(value):
        raise ValueError(f"{name} is {value}, but must be finite")
    return float(value)


def seconds(name: str, value: float) -> float:
    if real(name, value) < 0:
        raise ValueError(f"{name} is {value}, but must be 0 seconds or more")
    return float(value)


def location(name: str, value: Location) -> str:
    if not isinstance(value, str | bytes | os.PathLike):
        raise TypeError(f"{name} is {value!r}, but must be a path or a URI")
    text = os.fsdecode(value)
    if "\0" in text:
        raise ValueError(f"{name} has a null character")
    return text


def source(name: str, value: Location) -> str:
    """Return a URI, or a path that outlasts a change of folder and a move to another process."""
    text = location(name, value)
    return os.path.join(os.getcwd(), text) if os.path.exists(text) else text


def description(name: str, value: str | None) -> str:
    """Return elements as for gst-launch-1.0, or "" for none."""
    if not isinstance(value, str | None):
        raise TypeError(f"{name} is {value!r}, but must be text, as 'cudagray ! cudavflip'")
    return (value or "").strip()


def check_device(backend: Backend, cuda_device_id: int) -> None:
    one_of("backend", backend, get_args(Backend))
    whole("cuda_device_id", cuda_device_id, least=-1)
