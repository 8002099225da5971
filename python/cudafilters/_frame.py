"""One frame, and the Python side of DLPack."""

import enum
import operator
from ctypes import byref, c_double, c_float, c_size_t, c_uint, c_uint64, c_void_p, sizeof
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

from ._boxes import Boxes, moved
from ._dlpack import CAPSULE_NAME, VERSIONED_CAPSULE_NAME, ManagedTensor, new_capsule
from ._errors import Error
from ._native import (
    CLOCK_TIME_NONE,
    FORMAT_TIME,
    Buffer,
    Reference,
    Segment,
    emit,
    frame_rate_in,
    gst,
    take_error,
)

if TYPE_CHECKING:
    from typing_extensions import CapsuleType

_CODE_FLOAT = 2


class DeviceType(enum.IntEnum):
    """The kinds of memory that a frame can be in, as DLPack numbers them."""

    CPU = 1
    CUDA = 2


class _Flags(enum.IntFlag):
    NONE = 0
    VERSIONED = 1
    COPY = 2
    HOST = 4


class Origin(NamedTuple):
    """What `open` and `batches` know of their frames."""

    step: int
    is_scaled: bool = False  # By a mean or a std.


class Frame:
    """A video frame for `torch.from_dlpack`, `cupy.from_dlpack` or `numpy.from_dlpack`.

    It and its tensors share memory that is theirs alone, for as long as any of them lives.

    Attributes:
        pts: Its time in the stream, as a player shows it, in nanoseconds. None if it has none.
        duration: In nanoseconds, or None.
        format: As GStreamer names it, such as "RGBP".
        shape: Channels, height and width for RGBP and BGRP. Otherwise height, width and channels.
        dtype: "uint8", "uint16", "float16" or "float32".
        device: As PyTorch names it: "cpu" or "cuda:0".
        source: With `with_source`, the same frame at full size in uint8. Otherwise None.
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
        self._caps = Reference(
            gst().gst_mini_object_ref(gst().gst_sample_get_caps(sample)),
            gst().gst_mini_object_unref,
        )
        self.format: str = gst().gst_structure_get_string(self._fields, b"format").decode()
        # Not typed as optional, since a caller knows whether it has asked for one.
        self.source: Frame | Any = None
        self._origin: Origin | None = None

        # This first export waits for the frame, so that no later one has to.
        address = self._export(_Flags.NONE)
        managed = ManagedTensor.from_address(address)
        tensor = managed.tensor
        self.shape: tuple[int, ...] = tuple(tensor.shape[: tensor.ndim])
        self.dtype = f"{'float' if tensor.code == _CODE_FLOAT else 'uint'}{tensor.bits}"
        self._device: tuple[DeviceType, int] = (DeviceType(tensor.device_type), tensor.device_id)
        self.device = "cpu" if tensor.device_type == DeviceType.CPU else f"cuda:{tensor.device_id}"
        managed.deleter(address)

    @property
    def results(self) -> tuple[float, ...] | None:
        """This frame's from the last cudakernel that has `results`, or None."""
        if not (note := self._note(b"GstCudaKernelResultsMeta")):
            return None
        size = c_size_t()
        floats = gst().g_value_get_boxed(gst().gst_structure_get_value(note, b"floats"))
        address = gst().g_bytes_get_data(floats, byref(size))
        return tuple((c_float * (size.value // sizeof(c_float))).from_address(address))

    def to_source(self, boxes: Boxes) -> Boxes:
        """Return rows of (x1, y1, x2, y2) in the pixels of the picture before it was resized.

        They are floats and unclipped, in the same type of list or array.
        """
        numbers = {"scale-x": 1.0, "scale-y": 1.0, "offset-x": 0.0, "offset-y": 0.0}
        if note := self._note(b"GstCudaPlacementMeta"):
            number = c_double()
            for name in numbers:
                gst().gst_structure_get_double(note, name.encode(), byref(number))
                numbers[name] = number.value
        elif self._origin is None:  # With one, the frame has not been resized.
            raise ValueError(
                "to_source needs a frame from open or batches, or from a description whose last "
                "cudavideoconvert resizes it and has note-placement=true"
            )
        scale_x, scale_y, offset_x, offset_y = numbers.values()
        return moved(boxes, (scale_x, scale_y), (offset_x, offset_y))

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
        name = VERSIONED_CAPSULE_NAME if versioned else CAPSULE_NAME
        capsule: CapsuleType = new_capsule(self._export(flags), name, destructor)
        return capsule

    @property
    def _fields(self) -> int:
        fields: int = gst().gst_caps_get_structure(self._caps, 0)
        return fields

    @property
    def _rate(self) -> Fraction:
        return frame_rate_in(self._fields)

    @property
    def _colorimetry(self) -> bytes | None:
        text: bytes | None = gst().gst_structure_get_string(self._fields, b"colorimetry")
        return text

    def _note(self, name: bytes) -> int | None:
        """Return the structure of a custom meta."""
        meta = gst().gst_buffer_get_custom_meta(self._buffer, name)
        return gst().gst_custom_meta_get_structure(meta) if meta else None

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
    if Segment.from_address(segment).format != FORMAT_TIME:
        return pts
    time = c_uint64()
    sign: int = gst().gst_segment_to_stream_time_full(segment, FORMAT_TIME, pts, byref(time))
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
