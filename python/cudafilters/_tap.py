"""Taking frames from a pipeline's sink."""

import time
from collections.abc import Callable

from ._bin import LONGEST_WAIT, Bin
from ._errors import Error
from ._frame import Frame
from ._links import has_source
from ._native import Reference, gst

_SECONDS_BETWEEN_LOOKS = 0.002
# After an error, EOS may never come. These bound the wait for the frames that are under way.
_SECONDS_FOR_LATE_FRAME = 1
_SECONDS_FOR_LATE_FRAMES = 5
_MOST_LATE_FRAMES = 1000


class Tap:
    """One cudatensorsink of a pipeline that plays.

    Args:
        queued: How many frames the sink may hold.
        explain: Gives what to raise for the pipeline's error.
        when_idle: Called after each wait that brought no frame, and may raise.
    """

    def __init__(
        self,
        pipeline: Bin,
        sink: Reference,
        queued: int,
        explain: Callable[[Error], Error] = lambda error: error,
        when_idle: Callable[[], None] = lambda: None,
    ) -> None:
        self._pipeline = pipeline
        self._sink = sink
        self._explain = explain
        self._when_idle = when_idle
        self._error: Error | None = None
        self._late_frames_left = queued + _MOST_LATE_FRAMES
        self._late_seconds_left: float = _SECONDS_FOR_LATE_FRAMES
        self._is_stopping = False

    def stop(self) -> None:
        """End the frames, from any thread."""
        self._is_stopping = True

    def take(self, timeout: float) -> Frame | None:
        """Return the next frame, or None after so many seconds.

        Raises:
            EOFError: There are no more.
            Error: An element posted an error. The frames that were under way come first.
        """
        bus = self._pipeline.bus
        deadline = time.monotonic() + timeout
        while not self._is_stopping:
            bus.pass_warnings_on()
            has_ended = bus.has_ended  # First, since an error comes before the EOS that it causes.
            if bus.error:
                return self._late_frame(bus.error)
            if has_ended:
                break
            if frame := self._pull(min(deadline - time.monotonic(), LONGEST_WAIT / 1e9)):
                return frame
            self._when_idle()
            if time.monotonic() >= deadline:
                return None
            if gst().gst_app_sink_is_eos(self._sink):
                time.sleep(_SECONDS_BETWEEN_LOOKS)  # Another branch still has a file to finish.
        raise EOFError("The pipeline has no more frames")

    def _late_frame(self, error: Error) -> Frame:
        """Return one that was decoded before the error, and is still in the sink or in a queue."""
        self._error = self._error or self._explain(error)
        if has_source(self._sink) and self._late_frames_left > 0 and self._late_seconds_left > 0:
            self._pipeline.send_eos()
            start = time.monotonic()
            frame = self._pull(_SECONDS_FOR_LATE_FRAME)
            self._late_seconds_left -= time.monotonic() - start
            self._late_frames_left -= 1
            if frame:
                return frame
        self._late_frames_left = 0
        raise self._error

    def _pull(self, timeout: float) -> Frame | None:
        sample = gst().gst_app_sink_try_pull_sample(self._sink, max(int(timeout * 1e9), 0))
        return Frame(self._sink, Reference(sample, gst().gst_mini_object_unref)) if sample else None
