"""One pass over a file or a camera."""

import dataclasses
import math
import re
import weakref
from ctypes import byref, c_int, c_int64

from ._arguments import FORMATS
from ._bin import LONGEST_WAIT, Bin
from ._errors import Error
from ._frame import Frame, Origin
from ._native import FORMAT_TIME, Reference, frame_rate_in, gst, take_object
from ._options import Options
from ._properties import is_true, set_properties
from ._tap import Tap

_SQUARE = "video/x-raw(ANY),pixel-aspect-ratio=1/1"
_QUEUED = 2
# Like any GstVideoFilter, these give one frame for each that they get.
_KEEPS_COUNT = re.compile(r"GstCuda(?!VideoDeinterlace).*|GstCapsFilter|GstQueue|GstTee")


@dataclasses.dataclass(frozen=True)
class Facts:
    """What the first frame tells of a source."""

    width: int
    height: int
    fps: float | None
    duration: float | None
    is_live: bool
    keeps_count: bool


class Reader:
    """A pipeline from a source to a model's frames. It stops at the latest when it is let go."""

    def __init__(self, source: str, options: Options, with_source: bool = False) -> None:
        self._bin = Bin.of_ours(
            _description(options, with_source), options.backend, options.cuda_device_id
        )
        self.close = weakref.finalize(self, self._bin.stop)
        self._source = self._bin.element("_source")
        set_properties(self._source, {"location": source})
        set_properties(
            self._bin.element("_resizer"),
            {
                "add-borders": options.fit != "stretch",
                "crop-to-fill": options.fit == "cover",
                "border-color": options.border_argb,
            },
        )
        self._sinks = [self._bin.element(name) for name in ("_sink", "_whole")[: 1 + with_source]]
        set_properties(
            self._sinks[0], {"dtype": options.dtype, "mean": options.mean, "std": options.std}
        )
        self._taps = [Tap(self._bin, sink, _QUEUED) for sink in self._sinks]
        self._has_seen_frame = False
        self._is_scaled = bool(options.mean or options.std)
        # Behind a filter that adds or drops frames, a seek or a step of the source's would miss.
        self._keeps_count = not options.filters or all(map(_keeps_count, self._bin.children()))
        self._start, self._step, self._taken = 0, 1, 0
        self._whole_ahead: Frame | None = None

    @property
    def is_live(self) -> bool:
        """A camera or an RTSP stream says so once it has started, and others with a frame."""
        return is_true(self._source, "is-live")

    def prepare(self) -> Facts:
        """Wait for the first frame, which stays to be taken."""
        self._bin.pause()
        if self.is_live:
            self._bin.play()
        bus = self._bin.bus
        while not (sample := gst().gst_app_sink_try_pull_preroll(self._sinks[0], LONGEST_WAIT)):
            if bus.error:
                raise bus.error
            if gst().gst_app_sink_is_eos(self._sinks[0]):
                self._bin.play()  # Only then does the bus tell whether that was an error's end.
                bus.wait_for_end(LONGEST_WAIT / 1e9)
                if bus.has_ended and not bus.error:
                    raise Error("No frame has come through the filters")
        gst().gst_mini_object_unref(sample)
        bus.pass_warnings_on()
        self._note_frame()
        return self._facts()

    def play(self, start: int = 0, step: int = 1) -> None:
        """Go on from the frame that is shown at so many nanoseconds."""
        self._start, self._step = start, step
        if self._keeps_count:
            set_properties(self._source, {"step": step})
            # Frames that were made already have not kept to the step.
            if not self.is_live and (start > 0 or (step > 1 and self._has_seen_frame)):
                self._bin.seek(self._source, start)
        self._bin.play()

    def take(self, timeout: float) -> Frame | None:
        """As `Tap.take`."""
        while frame := self._taps[0].take(timeout):
            self._note_frame()
            if (len(self._taps) == 1 or self._add_source(frame)) and self._is_wanted(frame):
                frame._origin = Origin(self._step, self._is_scaled)
                return frame
        return None

    def stop(self) -> None:
        """End the frames, from any thread."""
        for tap in self._taps:
            tap.stop()

    def _is_wanted(self, frame: Frame) -> bool:
        if self._start > 0 and (frame.pts or 0) + (frame.duration or 1) <= self._start:
            return False
        self._taken += 1
        return self._keeps_count or (self._taken - 1) % self._step == 0

    def _note_frame(self) -> None:
        if not self._has_seen_frame and self.is_live:
            # Only the newest waits. Its source comes earlier or later, and waits for longer.
            for queued, sink in zip((1, 2 + _QUEUED), self._sinks, strict=False):
                set_properties(sink, {"max-buffers": queued, "drop": True})
            self._bin.play()
        self._has_seen_frame = True

    def _add_source(self, frame: Frame) -> bool:
        """Say whether it was found. The sinks of a live source may have dropped unlike frames."""
        whole = self._whole_ahead
        while whole is None or (whole.pts or 0) < (frame.pts or 0):
            whole = self._taps[1].take(math.inf)
        whole._origin = Origin(self._step)
        frame.source, self._whole_ahead = (whole, None) if whole.pts == frame.pts else (None, whole)
        return frame.source is not None

    def _facts(self) -> Facts:
        pad = take_object(gst().gst_element_get_static_pad(self._bin.element("_resizer"), b"sink"))
        caps = Reference(gst().gst_pad_get_current_caps(pad), gst().gst_mini_object_unref)
        fields = gst().gst_caps_get_structure(caps, 0)
        width, height, duration = c_int(), c_int(), c_int64()
        gst().gst_structure_get_int(fields, b"width", byref(width))
        gst().gst_structure_get_int(fields, b"height", byref(height))
        gst().gst_element_query_duration(self._source, FORMAT_TIME, byref(duration))
        return Facts(
            width.value,
            height.value,
            float(frame_rate_in(fields)) or None,
            duration.value / 1e9 if duration.value > 0 else None,
            self.is_live,
            self._keeps_count,
        )


def _keeps_count(element: Reference) -> bool:
    return bool(
        _KEEPS_COUNT.fullmatch(gst().g_type_name_from_instance(element).decode())
        or gst().g_type_check_instance_is_a(element, gst().gst_video_filter_get_type())
    )


def _description(options: Options, with_source: bool) -> str:
    def sink(name: str, caps: str) -> str:
        # One thread feeds both sinks, so neither may wait for the other's first frame.
        manner = f"sync=false async={not with_source} max-buffers={_QUEUED}"
        return f"{_SQUARE},{caps} ! cudatensorsink name={name} {manner}"

    line = f"cudamediasrc name=_source deinterlace=frames reuse-decoder=true ! {_SQUARE}"
    if options.filters:
        line += f" ! {options.filters} ! cudavideoconvert ! {_SQUARE}"
    if with_source:
        whole = sink("_whole", f"format={FORMATS[options.format]}")
        line += f" ! tee name=_tee ! cudavideoconvert ! {whole} _tee."
    sides = {"width": options.width, "height": options.height}
    caps = f"format={options.format}" + "".join(
        f",{name}={side}" for name, side in sides.items() if side
    )
    return f"{line} ! cudavideoconvert name=_resizer note-placement=true ! {sink('_sink', caps)}"
