"""A pipeline as a source of frames."""

import operator
import re
import time
import weakref
from collections.abc import Generator
from typing import Literal, get_args

from ._bin import LONGEST_WAIT, Bin
from ._errors import Error, NotInstalledError
from ._frame import Frame
from ._links import explained, has_source, require_video
from ._native import Reference, gst

Backend = Literal["auto", "cuda", "cpu"]

_SINK_NAME = "cudatensorsink"
_SINK_IS_ADDED = "the sink is added for you"
_SECONDS_BETWEEN_LOOKS = 0.002
# After an error, EOS may never come. These bound the wait for the frames that are under way.
_SECONDS_FOR_LATE_FRAME = 1
_SECONDS_FOR_LATE_FRAMES = 5
_MOST_LATE_FRAMES = 1000


class Pipeline:
    """A pipeline that ends in a cudatensorsink. A loop over it plays it, once.

    Args:
        description: As for gst-launch-1.0, up to where the sink is to be linked.
        backend: Where the tensors are to be. "auto" is the GPU if there is one. Elements in the
            description have their own `backend` property.
        cuda_device_id: The GPU's index, or -1 for that of the pipeline.
        max_buffers: How many frames may wait for the loop.
        drop: Whether a new frame then replaces the oldest, as suits a camera, or the source waits.
        sync: Whether frames come at their own pace, and not as fast as they can.
        upright: Whether a frame that still has an orientation tag is turned as that says.

    Raises:
        NotInstalledError: GStreamer or the plugin is missing.
        Error: The description does not parse or link.
        ValueError: An argument is out of range, or the description has a cudatensorsink.
    """

    def __init__(
        self,
        description: str,
        *,
        backend: Backend = "auto",
        cuda_device_id: int = -1,
        max_buffers: int = 2,
        drop: bool = False,
        sync: bool = False,
        upright: bool = True,
    ) -> None:
        if backend not in get_args(Backend):
            raise ValueError(f"backend is {backend!r}, but must be 'auto', 'cuda' or 'cpu'")
        _check_range("cuda_device_id", cuda_device_id, least=-1)
        _check_range("max_buffers", max_buffers, least=1)
        _require_plugin()
        try:
            self._bin = Bin(
                f"{description} ! cudatensorsink name={_SINK_NAME} backend={backend} "
                f"cuda-device-id={cuda_device_id:d} max-buffers={max_buffers:d} drop={bool(drop)} "
                f"sync={bool(sync)} video-direction={'auto' if upright else 'identity'}"
            )
        except Error:
            if re.search(r"!\s*((cudatensor|app|fake)sink(\s+\S+=\S+)*\s*)?$", description):
                raise ValueError(
                    f"End the description before the last '!': {_SINK_IS_ADDED}"
                ) from None
            raise
        self._refuse_second_sink()
        self._sink = self._bin.element(_SINK_NAME)
        self._max_buffers = max_buffers
        self._has_played = False
        self._is_stopping = False

    def __iter__(self) -> Generator[Frame, None, None]:
        """Play, and yield each frame. However the loop ends, the pipeline stops.

        Raises:
            Error: An element posted an error. The frames that were under way come first.
        """
        if self._has_played:
            # A description's links to pads that appear later, such as decodebin's, are made once.
            raise Error("A Pipeline plays only once: make a new one")
        self._has_played = True
        # Also if Python exits in mid-loop.
        stop = weakref.finalize(self, self._bin.stop, self._sink)
        try:
            self._bin.play()
            yield from self._frames()
        finally:
            stop()

    def stop(self) -> None:
        """End the loop before its next frame, even if none comes. Any thread may call it."""
        self._is_stopping = True

    def stats(self, name: str = _SINK_NAME) -> dict[str, int]:
        """Return the counts of the sink, or of the cudafilters element that has this `name=`.

        They are "frames", "bytes-uploaded", "bytes-downloaded" and "bytes-staged".
        """
        return self._bin.stats(name)

    def _refuse_second_sink(self) -> None:
        if self._bin.count(b"GstCudaTensorSink") > 1:
            raise ValueError(
                "The description has a cudatensorsink, whose frames nobody would take: "
                + _SINK_IS_ADDED
            )

    def _frames(self) -> Generator[Frame, None, None]:
        bus = self._bin.bus
        while not self._is_stopping:
            bus.pass_warnings_on()
            has_ended = bus.has_ended  # First, since an error comes before the EOS that it causes.
            if bus.error:
                error = explained(bus.error, self._bin, self._sink)
                if has_source(self._sink):
                    yield from self._late_frames()
                raise error
            if has_ended:
                return
            if frame := self._pull(LONGEST_WAIT):
                yield frame
                continue
            require_video(self._bin, self._sink)
            self._refuse_second_sink()  # A bin may add the sink that a property names only now.
            if gst().gst_app_sink_is_eos(self._sink):
                time.sleep(_SECONDS_BETWEEN_LOOKS)  # Another branch still has a file to finish.

    def _late_frames(self) -> Generator[Frame, None, None]:
        """Yield what was decoded before an error, and is still in the sink or in a queue."""
        self._bin.send_eos()
        waited = 0.0
        for _ in range(self._max_buffers + _MOST_LATE_FRAMES):
            if self._is_stopping or waited > _SECONDS_FOR_LATE_FRAMES:
                return
            start = time.monotonic()
            if not (frame := self._pull(_SECONDS_FOR_LATE_FRAME * 10**9)):
                return
            waited += time.monotonic() - start
            yield frame

    def _pull(self, timeout: int) -> Frame | None:
        sample = gst().gst_app_sink_try_pull_sample(self._sink, timeout)
        return Frame(self._sink, Reference(sample, gst().gst_mini_object_unref)) if sample else None


def frames(
    description: str,
    *,
    backend: Backend = "auto",
    cuda_device_id: int = -1,
    max_buffers: int = 2,
    drop: bool = False,
    sync: bool = False,
    upright: bool = True,
) -> Generator[Frame, None, None]:
    """Return the frames of a new `Pipeline`, which explains the arguments."""
    pipeline = Pipeline(
        description,
        backend=backend,
        cuda_device_id=cuda_device_id,
        max_buffers=max_buffers,
        drop=drop,
        sync=sync,
        upright=upright,
    )
    return pipeline.__iter__()


def _check_range(name: str, value: int, least: int) -> None:
    if not least <= operator.index(value) < 2**31:
        raise ValueError(f"{name} is {value}, but must be from {least} to {2**31 - 1}")


def _require_plugin() -> None:
    factory = gst().gst_element_factory_find(b"cudatensorsink")
    if not factory:
        raise NotInstalledError(
            "GStreamer does not find the cudafilters plugin, or only one without cudatensorsink. "
            "In the cudafilters sources, run `meson setup build && sudo meson install -C build`, "
            "or add the folder of libgstcudafilters.so to GST_PLUGIN_PATH: see docs/install.md."
        )
    gst().gst_object_unref(factory)
