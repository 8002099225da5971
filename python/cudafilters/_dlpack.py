"""DLPack's structures, and Python's capsules around them."""

import ctypes
from ctypes import c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from typing import Any, Protocol


class SupportsDLPack(Protocol):
    """An array of PyTorch, CuPy or NumPy, or a `Frame`."""

    @property
    def __dlpack__(self) -> Any: ...  # noqa: ANN401


class Tensor(ctypes.Structure):
    """A DLTensor."""

    _fields_ = [
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", ctypes.POINTER(c_int64)),
        ("strides", ctypes.POINTER(c_int64)),
        ("byte_offset", c_uint64),
    ]


class ManagedTensor(ctypes.Structure):
    """A DLManagedTensor."""

    _fields_ = [
        ("tensor", Tensor),
        ("manager_ctx", c_void_p),
        ("deleter", ctypes.CFUNCTYPE(None, c_void_p)),
    ]


class _VersionedTensor(ctypes.Structure):
    _fields_ = [
        ("major", c_uint32),
        ("minor", c_uint32),
        ("manager_ctx", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", Tensor),
    ]


new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
_is_named = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)
_pointer_in = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _lasting(name: bytes) -> c_char_p:
    """Return a name that is never freed: a capsule only points to it, and may outlive modules."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(name))
    return c_char_p(name)


CAPSULE_NAME = _lasting(b"dltensor")
VERSIONED_CAPSULE_NAME = _lasting(b"dltensor_versioned")


class Borrowed:
    """A producer's tensor. Its capsule is never renamed, and so frees it when this is let go."""

    def __init__(self, producer: SupportsDLPack) -> None:
        if not hasattr(producer, "__dlpack__"):
            raise TypeError(
                f"The tensor is a {type(producer).__name__}, but must be a Frame or have "
                "__dlpack__, as those of PyTorch, CuPy and NumPy do"
            )
        try:
            self._capsule = producer.__dlpack__(max_version=(1, 0))
        except TypeError:  # As the standard says for a producer from before version 1.
            self._capsule = producer.__dlpack__()
        self.tensor: Tensor
        if _is_named(self._capsule, VERSIONED_CAPSULE_NAME):
            held = _VersionedTensor.from_address(_pointer_in(self._capsule, VERSIONED_CAPSULE_NAME))
            if held.major != 1:
                raise TypeError(f"The tensor is of DLPack {held.major}, but must be of 1 or before")
            self.tensor = held.tensor
        else:
            self.tensor = Tensor.from_address(_pointer_in(self._capsule, CAPSULE_NAME))
