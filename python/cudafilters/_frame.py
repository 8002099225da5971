"""One frame, and the Python side of DLPack."""

import ctypes
import enum
import operator
from ctypes import byref, c_char_p, c_int32, c_int64, c_uint, c_uint8, c_uint16, c_uint64, c_void_p
from typing import TYPE_CHECKING

from ._errors import Error
from ._native import CLOCK_TIME_NONE, Buffer, Reference, Segment, emit, gst, take_error

if TYPE_CHECKING:
    from typing_extensions import CapsuleType

_FORMAT_TIME = 3


class DeviceType(enum.IntEnum):
    """The kinds of memory that a frame can be in, as DLPack numbers them."""

    CPU = 1
    CUDA = 2


class _Flags(enum.IntFlag):
    NONE = 0
    VERSIONED = 1
    COPY = 2
    HOST = 4


class _ManagedTensor(ctypes.Structure):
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
        ("manager_ctx", c_void_p),
        ("deleter", ctypes.CFUNCTYPE(None, c_void_p)),
    ]


_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


def _lasting(name: bytes) -> c_char_p:
    """Return a name that is never freed: a capsule only points to it, and may outlive modules."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(name))
    return c_char_p(name)


_CAPSULE_NAME = _lasting(b"dltensor")
_VERSIONED_CAPSULE_NAME = _lasting(b"dltensor_versioned")


class Frame:
    """A video frame for `torch.from_dlpack`, `cupy.from_dlpack` or `numpy.from_dlpack`.

    It and its tensors share memory that is theirs alone, for as long as any of them lives.

    Attributes:
        pts: Its time in the stream, as a player shows it, in nanoseconds. None if it has none.
        duration: In nanoseconds, or None.
        format: As GStreamer names it, such as "RGBP".
        shape: Channels, height and width for RGBP and BGRP. Otherwise height, width and channels.
        device: As PyTorch names it: "cpu" or "cuda:0".
    """

    def __init__(self, sink: Reference, sample: Reference) -> None:
        self._sink = sink
        # Not the sample, which appsink changes when it flushes.
        self._buffer = Reference(
            gst().gst_mini_object_ref(gst().gst_sample_get_buffer(sample)),
            gst().gst_mini_object_unref,
        )
        times = Buffer.from_address(self._buffer.address)
        self.pts: int | None = _stream_time(times.pts, sample)
        self.duration: int | None = None if times.duration == CLOCK_TIME_NONE else times.duration
        caps = gst().gst_caps_get_structure(gst().gst_sample_get_caps(sample), 0)
        self.format: str = gst().gst_structure_get_string(caps, b"format").decode()

        # This first export waits for the frame, so that no later one has to.
        address = self._export(_Flags.NONE)
        tensor = _ManagedTensor.from_address(address)
        self.shape: tuple[int, ...] = tuple(tensor.shape[: tensor.ndim])
        self._device: tuple[DeviceType, int] = (DeviceType(tensor.device_type), tensor.device_id)
        self.device = "cpu" if tensor.device_type == DeviceType.CPU else f"cuda:{tensor.device_id}"
        tensor.deleter(address)

    def __repr__(self) -> str:
        return f"<cudafilters.Frame {self.format} {self.shape} on {self.device}, pts={self.pts}>"

    def __dlpack_device__(self) -> tuple[DeviceType, int]:
        return self._device

    def __dlpack__(
        self,
        /,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> "CapsuleType":
        """Return a capsule, as the Python array API standard describes.

        The frame is complete by now, and its memory is reused only after the work on every stream.
        So `stream` is merely checked.
        """
        device = self._device if dl_device is None else tuple(dl_device)
        if device not in (self._device, (DeviceType.CPU, 0)):
            raise BufferError(f"The frame is on {self.device}, and cannot go to device {device}")
        if device != self._device and copy is not None and not copy:
            raise BufferError(f"The frame is on {self.device}, and only a copy can go to the CPU")
        # Not that of `dl_device`: PyTorch names its stream on the GPU when it asks for a download.
        _check_stream(stream, on_host=self._device[0] == DeviceType.CPU)

        versioned = max_version is not None and max_version[0] >= 1
        flags = _Flags.VERSIONED if versioned else _Flags.NONE
        if copy:
            flags |= _Flags.COPY
        if device[0] == DeviceType.CPU:
            flags |= _Flags.HOST
        destructor = emit(self._sink, b"get-capsule-destructor")
        name = _VERSIONED_CAPSULE_NAME if versioned else _CAPSULE_NAME
        capsule: CapsuleType = _new_capsule(self._export(flags), name, destructor)
        return capsule

    def _export(self, flags: _Flags) -> int:
        error = c_void_p()
        tensor = emit(self._sink, b"export-tensor", self._buffer, c_uint(flags), byref(error))
        if tensor is None:
            raise Error(take_error(error))
        return tensor


def _stream_time(pts: int, sample: Reference) -> int | None:
    """Return a timestamp without the offset that an edit list, B-frames or a broadcast gave it."""
    if pts == CLOCK_TIME_NONE:
        return None
    segment = gst().gst_sample_get_segment(sample)
    if Segment.from_address(segment).format != _FORMAT_TIME:
        return pts
    time = c_uint64()
    sign: int = gst().gst_segment_to_stream_time_full(segment, _FORMAT_TIME, pts, byref(time))
    return sign * time.value if sign else None


def _check_stream(stream: int | None, on_host: bool) -> None:
    if stream is None:
        return
    if on_host:
        raise ValueError(f"stream is {stream}, but a tensor on the CPU takes only None")
    if operator.index(stream) == 0:
        raise ValueError("stream 0 is ambiguous: 1 is the legacy default stream, 2 the thread's")
    if stream < -1:
        raise ValueError(f"stream is {stream}, but must be None, -1 or positive")
