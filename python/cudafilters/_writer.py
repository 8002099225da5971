"""Tensors into a video or pictures."""

import os
import warnings
import weakref
from collections.abc import Iterable
from ctypes import byref, c_int, c_uint64, c_void_p
from fractions import Fraction
from types import TracebackType

from . import _arguments, _boxes
from ._arguments import Backend, Location
from ._bin import LONGEST_WAIT, Bin
from ._dlpack import Borrowed, SupportsDLPack, Tensor
from ._errors import Error, PipelineWarning, SettingError
from ._frame import DeviceType, Frame
from ._native import CLOCK_TIME_NONE, Buffer, GError, Reference, gst, take_error
from ._properties import set_properties

_FLOW_EOS = -3
_EVENT_CUSTOM_DOWNSTREAM = 280 << 8 | 6
_SECONDS_TO_DRAIN = 5


class Writer:
    """Writes frames as a video or as pictures, in the format that the path's extension says.

    The file takes its name, and replaces any other, when the `with` ends or at `close`. After an
    exception, the frames so far stay in NAME.partial.EXT.

    Args:
        path: As for cudamediasink: an .mp4, .mov, .mkv, .webm, .png or .jpg.
        fps: Gives the frames that have no time theirs.
        format: The order of the channels, as `open` names it. By default that is RGB, RGBA
            or gray. A Frame has its own.
        filters: Elements that run before the encoder, as "cudablur region=inside".
        keep_from: A file whose sound, subtitles, chapters and tags go in too.
        quality: From 0 to 100.
        backend: Where to work. "auto" is the GPU if there is one.
        cuda_device_id: The GPU's index, or -1 for that of the first tensor.
    """

    def __init__(
        self,
        path: Location,
        *,
        fps: float | Fraction | None = None,
        format: str | None = None,
        filters: str | None = None,
        keep_from: Location | None = None,
        quality: int = 75,
        backend: Backend = "auto",
        cuda_device_id: int = -1,
    ) -> None:
        _arguments.check_device(backend, cuda_device_id)
        self._backend, self._device = backend, cuda_device_id
        self._rate = None if fps is None else _rate_of(fps)
        self._format = format and _arguments.one_of("format", format, _arguments.FORMATS)
        self._filters = _arguments.description("filters", filters)
        self._file = {
            # It is opened again later, when the program may be in another folder.
            "location": os.path.join(os.getcwd(), _arguments.location("path", path)),
            "keep-from": None if keep_from is None else _arguments.source("keep_from", keep_from),
            "quality": _arguments.whole("quality", quality, 0, 100),
        }
        self._shape: tuple[int, ...] | None = None
        self._last_time = Fraction(-1)
        self._next_time = Fraction(0)
        self._start()

    def write(
        self,
        tensor: SupportsDLPack,
        pts: int | None = None,
        boxes: object = None,
        labels: Iterable[object] | None = None,
        confidences: Iterable[float] | None = None,
    ) -> None:
        """Add a frame. It is copied, so the tensor may be changed at once.

        Args:
            tensor: A Frame, or any array of uint8, uint16, float16 or float32 with its channels
                first or last. Floats span 0 to 1. All but Frames must have one shape.
            pts: Its time in nanoseconds. By default a Frame's own, or else the next by `fps`.
            boxes: Rows of (x1, y1, x2, y2), which the filters get as regions of interest.
            labels: One for each box.
            confidences: One for each box, from 0 to 1.

        Raises:
            ValueError, TypeError: The frame is wrong. It is left out, and more may be written.
            Error: The file cannot be written.
        """
        if not self._abandon.alive:
            raise ValueError("The Writer is closed")
        frame = tensor if isinstance(tensor, Frame) else None
        if frame and frame._origin and frame._origin.is_scaled:
            raise ValueError(
                "The Frame has a mean or a std, but must span 0 to 1. Its source does."
            )
        at, duration = self._times(pts, frame)
        like = _buffer_with(round(at), duration)
        _boxes.attach(like, boxes, labels, confidences)
        borrowed = Borrowed(tensor)
        shape = tuple(borrowed.tensor.shape[: borrowed.tensor.ndim])
        if self._shape is None:
            self._follow_first(borrowed.tensor, frame)
        elif shape != self._shape and not frame:  # A stream may change its size.
            raise ValueError(f"The tensor's shape is {shape}, but must stay {self._shape}")
        self._use_labels(frame)
        self._push(borrowed.tensor, like)
        if boxes is not None and not self._filters:
            text = "The Writer has no filters, such as 'cudablur region=inside', to use its boxes"
            warnings.warn(text, PipelineWarning, stacklevel=2)
        self._shape, self._last_time = shape, at
        self._next_time = at + (10**9 / self._rate if self._rate else 0)

    def close(self) -> None:
        """Finish the file. With no frame written, there is none."""
        if not self._abandon.detach():
            return
        try:
            if self._shape is not None:
                gst().gst_app_src_end_of_stream(self._source)
                while not (self._bin.bus.has_ended or self._bin.bus.error):
                    self._bin.bus.wait_for_end(LONGEST_WAIT / 1e9)
        finally:
            self._bin.stop()
        if self._bin.bus.error:
            raise self._bin.bus.error

    def __enter__(self) -> "Writer":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        exception: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if exception is None:
            self.close()
        elif self._abandon.detach():
            _leave_partial(self._bin, self._source)

    def _start(self) -> None:
        filters = f"cudavideoconvert ! {self._filters} ! " if self._filters else ""
        line = f"cudatensorsrc name=_source ! {filters}cudamediasink name=_sink"
        self._bin = Bin.of_ours(line, self._backend, self._device)
        self._source = self._bin.element("_source")
        self._labels: tuple[str, bytes | None] | None = None
        set_properties(self._bin.element("_sink"), self._file)
        try:
            self._bin.play()
        except BaseException:
            self._bin.stop()
            raise
        self._abandon = weakref.finalize(
            self, _leave_unclosed, self._bin, self._source, self._file["location"]
        )

    def _follow_first(self, tensor: Tensor, frame: Frame | None) -> None:
        if self._device < 0 and tensor.device_type == DeviceType.CUDA and tensor.device_id > 0:
            self._abandon.detach()
            self._bin.stop()
            self._device = tensor.device_id
            self._start()
        if rate := self._rate or (frame and frame._rate / _step_of(frame)):
            set_properties(self._source, {"framerate": f"{rate.numerator}/{rate.denominator}"})

    def _use_labels(self, frame: Frame | None) -> None:
        labels = (frame.format, frame._colorimetry) if frame else (self._format or "unknown", None)
        if labels != self._labels:
            nick = labels[0].lower().replace("_", "-")
            set_properties(self._source, {"video-format": nick, "colorimetry": labels[1]})
            self._labels = labels

    def _times(self, pts: int | None, frame: Frame | None) -> tuple[Fraction, int | None]:
        """Return the frame's time, and its duration if that is its own."""
        duration = None
        if pts is not None:
            at = Fraction(_arguments.whole("pts, in nanoseconds,", pts, 0, 2**62))
        elif frame and frame.pts is not None:
            at = Fraction(max(frame.pts, 0))
            duration = frame.duration and frame.duration * _step_of(frame)
        elif self._rate:
            at = self._next_time
        else:
            raise ValueError("The frame needs pts, in nanoseconds, since the Writer has no fps")
        if round(at) <= round(self._last_time):
            raise ValueError(
                f"The frame's time is {round(at)} ns, but must be after the last one's, "
                f"{round(self._last_time)} ns"
            )
        return at, duration

    def _push(self, tensor: Tensor, like: Reference) -> None:
        bus = self._bin.bus
        has_room, flow, error = c_int(), c_int(), c_void_p()
        emit = gst().g_signal_emit_by_name
        while not has_room and not bus.error:
            emit(self._source, b"wait-for-room", c_uint64(LONGEST_WAIT), byref(has_room))
        bus.pass_warnings_on()
        if bus.error:
            raise bus.error
        emit(self._source, b"push-tensor", byref(tensor), like, byref(error), byref(flow))
        if error:
            is_refused = (
                GError.from_address(error.value or 0).domain == gst().gst_stream_error_quark()
            )
            raise (SettingError if is_refused else Error)(take_error(error))
        # EOS is how the sink says that it has its one picture.
        if flow.value not in (0, _FLOW_EOS):
            bus.wait_for_end(_SECONDS_TO_DRAIN)
            raise bus.error or Error("The Writer's pipeline has stopped")


def _step_of(frame: Frame) -> int:
    return frame._origin.step if frame._origin else 1


def _rate_of(fps: float | Fraction) -> Fraction:
    if not 0.001 <= _arguments.real("fps", fps) <= 1000:
        raise ValueError(f"fps is {fps}, but must be from 0.001 to 1000")
    return Fraction(float(fps)).limit_denominator(100_000)


def _buffer_with(pts: int, duration: int | None) -> Reference:
    buffer = Reference(gst().gst_buffer_new(), gst().gst_mini_object_unref)
    times = Buffer.from_address(buffer.address)
    times.pts, times.duration = pts, CLOCK_TIME_NONE if duration is None else duration
    return buffer


def _leave_partial(pipeline: Bin, source: Reference) -> None:
    """Get the frames that are under way into the partial file, which keeps that name."""
    try:
        failure = gst().gst_structure_new_empty(b"cudafilters-source-failed")
        event = gst().gst_event_new_custom(_EVENT_CUSTOM_DOWNSTREAM, failure)
        if gst().gst_element_send_event(source, event):
            gst().gst_app_src_end_of_stream(source)
            pipeline.bus.wait_for_end(_SECONDS_TO_DRAIN)
    finally:
        pipeline.stop()


def _leave_unclosed(pipeline: Bin, source: Reference, path: object) -> None:
    if pipeline.is_forked():
        pipeline.stop()
    else:
        _leave_partial(pipeline, source)
        text = f"The Writer of {path} was never closed, so that file is not finished"
        warnings.warn(text, PipelineWarning, stacklevel=1)
