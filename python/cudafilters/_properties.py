"""An element's properties, by Python's values."""

import ctypes
import os
from collections.abc import Mapping
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p

from ._native import Reference, Value, gst, name_of, take_text

_STATS = ("frames", "bytes-uploaded", "bytes-downloaded", "bytes-staged", "dropped")
_TYPE_ENUM, _TYPE_STRING = 48, 64
_WRITABLE, _CONSTRUCT_ONLY, _MUTABLE_READY = 2, 8, 1 << 10


class _Spec(ctypes.Structure):
    """The start of a GParamSpec."""

    _fields_ = [("kind", c_void_p), ("name", c_char_p), ("flags", c_uint), ("type", c_size_t)]


class _Choice(ctypes.Structure):
    _fields_ = [("value", c_int), ("description", c_char_p), ("nick", c_char_p)]


class _Choices(ctypes.Structure):
    """A GEnumClass."""

    _fields_ = [
        ("type", c_size_t),
        ("range", c_int * 2),
        ("count", c_uint),
        ("values", ctypes.POINTER(_Choice)),
    ]


class _Setting:
    """A value that has been checked for one property."""

    def __init__(self, spec: _Spec, value: object) -> None:
        self.name: bytes = spec.name
        self.value = Value()
        gst().g_value_init(byref(self.value), spec.type)
        pointer = ctypes.pointer(self.value)
        self._owner = Reference(0, lambda _: gst().g_value_unset(pointer))
        wrong = f"{self.name.decode()} is {value!r}, but"
        if spec.type == _TYPE_STRING:
            gst().g_value_set_string(byref(self.value), _bytes_of(value, wrong))
        elif spec.type == gst().g_bytes_get_type():
            data = memoryview(value).tobytes()  # type: ignore[arg-type]
            gst().g_value_take_boxed(byref(self.value), gst().g_bytes_new(data, len(data)))
        elif not gst().gst_value_deserialize_with_pspec(
            byref(self.value), _spelled(value).encode(), byref(spec)
        ):
            raise ValueError(f"{wrong} must be {_kind_of(spec)}")
        if gst().g_param_value_validate(byref(spec), byref(self.value)):
            nearest = take_text(gst().gst_value_serialize(byref(self.value)))
            raise ValueError(f"{wrong} the nearest that is allowed is {nearest}")


def has_property(element: Reference, name: str) -> bool:
    return _find(element, name) is not None


def set_properties(
    element: Reference, values: Mapping[str, object], has_started: bool = False
) -> None:
    """Set them all, or none if one is wrong. A name may have `_` for `-`."""
    settings = []
    for name, value in values.items():
        spec = _find(element, name)
        if spec is None or not _is_writable(spec):
            raise ValueError(
                f"{name_of(element)} has no property {name} to set, but only "
                + ", ".join(_writable_names(element))
            )
        if has_started and spec.flags & _MUTABLE_READY:
            raise ValueError(f"{name} can be set only before the pipeline starts")
        settings.append(_Setting(spec, value))
    for setting in settings:
        gst().g_object_set_property(element, setting.name, byref(setting.value))


def is_true(element: Reference, name: str) -> bool:
    value = c_int()
    gst().g_object_get(element, name.encode(), byref(value), None)
    return bool(value)


def stats_of(element: Reference) -> dict[str, int]:
    pointer, count = c_void_p(), c_uint64()
    gst().g_object_get(element, b"stats", byref(pointer), None)
    structure = Reference(pointer.value or 0, gst().gst_structure_free)
    return {
        field: count.value
        for field in _STATS
        if gst().gst_structure_get_uint64(structure, field.encode(), byref(count))
    }


def _class_of(element: Reference) -> c_void_p:
    return c_void_p.from_address(element.address)


def _find(element: Reference, name: str) -> _Spec | None:
    found = gst().g_object_class_find_property(_class_of(element), name.encode())
    return _Spec.from_address(found) if found else None


def _is_writable(spec: _Spec) -> bool:
    return bool(spec.flags & (_WRITABLE | _CONSTRUCT_ONLY) == _WRITABLE)


def _writable_names(element: Reference) -> list[str]:
    count = c_uint()
    array = Reference(
        gst().g_object_class_list_properties(_class_of(element), byref(count)), gst().g_free
    )
    specs = map(_Spec.from_address, (c_size_t * count.value).from_address(array.address))
    return sorted(spec.name.decode().replace("-", "_") for spec in specs if _is_writable(spec))


def _bytes_of(value: object, wrong: str) -> bytes | None:
    if value is None:
        return None
    if not isinstance(value, str | bytes | os.PathLike):
        raise TypeError(f"{wrong} must be text or a path")
    if b"\0" in (text := os.fsencode(value)):
        raise ValueError(f"{wrong} must have no null character")
    return text


def _spelled(value: object) -> str:
    """Return it as gst-launch-1.0 takes it."""
    if isinstance(value, list | tuple):
        return "<" + ",".join(map(_spelled, value)) + ">"
    return str(value)


def _kind_of(spec: _Spec) -> str:
    if gst().g_type_fundamental(spec.type) != _TYPE_ENUM:
        return f"a {gst().g_type_name(spec.type).decode()}"
    choices = _Choices.from_address(gst().g_type_class_peek(spec.type))
    return "one of " + ", ".join(each.nick.decode() for each in choices.values[: choices.count])
