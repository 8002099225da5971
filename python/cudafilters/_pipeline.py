"""A pipeline as a source of frames."""

import functools
import math
import re
import weakref
from collections.abc import Callable, Generator

from . import _arguments
from ._arguments import Backend
from ._bin import Bin, require_element
from ._errors import Error
from ._frame import Frame
from ._links import explained, require_video
from ._native import Reference
from ._properties import set_properties
from ._tap import Tap

_SINK_NAME = "cudatensorsink"
_SINK_IS_ADDED = "the sink is added for you"


class Pipeline:
    """A pipeline that ends in a cudatensorsink. A loop over it or `read` plays it, once.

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
        _arguments.check_device(backend, cuda_device_id)
        _arguments.whole("max_buffers", max_buffers, least=1)
        require_element("cudatensorsink")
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
        _refuse_second_sink(self._bin)
        self._sink = self._bin.element(_SINK_NAME)
        self._tap = Tap(
            self._bin,
            self._sink,
            max_buffers,
            explain=functools.partial(explained, pipeline=self._bin, sink=self._sink),
            when_idle=functools.partial(_look_for_trouble, self._bin, self._sink),
        )
        self._close: Callable[[], object] | None = None  # From the start on.
        self._has_looped = False

    def __iter__(self) -> Generator[Frame, None, None]:
        """Play, and yield each frame. However the loop ends, the pipeline stops.

        Raises:
            Error: An element posted an error. The frames that were under way come first.
        """
        if self._has_looped:
            # A description's links to pads that appear later, such as decodebin's, are made once.
            raise Error("A Pipeline plays only once: make a new one")
        self._has_looped = True
        try:
            while frame := self.read():
                yield frame
        except EOFError:
            return
        finally:
            self.close()

    def read(self, timeout: float | None = None) -> Frame | None:
        """Return the next frame, or None if so many seconds bring none. The first call plays.

        Raises:
            EOFError: The pipeline has ended or been stopped.
            Error: An element posted an error. The frames that were under way come first.
        """
        seconds = math.inf if timeout is None else _arguments.seconds("timeout", timeout)
        try:
            if self._close is None:
                # Also if Python exits meanwhile.
                self._close = weakref.finalize(self, self._bin.stop, self._sink)
                self._bin.play()
            return self._tap.take(seconds)
        except (EOFError, Error, ValueError):
            self.close()
            raise

    def set(self, name: str, /, **properties: object) -> None:
        """Change the element that has this `name=`, also while it plays.

        In a property's name, `_` stands for `-`. If one is wrong, none is changed.
        """
        try:
            element = self._bin.element(name)
        except KeyError as error:
            raise ValueError(*error.args) from None
        set_properties(element, properties, has_started=self._close is not None)

    def stop(self) -> None:
        """End the loop or `read` before its next frame, even if none comes. For any thread."""
        self._tap.stop()

    def close(self) -> None:
        """Stop, and wait until the pipeline has let go of its files and cameras."""
        self.stop()
        (self._close or self._bin.stop)()

    def __enter__(self) -> "Pipeline":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def stats(self, name: str = _SINK_NAME) -> dict[str, int]:
        """Return the counts of the sink, or of the cudafilters element that has this `name=`.

        They are "frames", "bytes-uploaded", "bytes-downloaded" and "bytes-staged", and for the
        sink "dropped".
        """
        return self._bin.stats(name)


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


def _refuse_second_sink(pipeline: Bin) -> None:
    if pipeline.count(b"GstCudaTensorSink") > 1:
        raise ValueError(
            "The description has a cudatensorsink, whose frames nobody would take: "
            + _SINK_IS_ADDED
        )


def _look_for_trouble(pipeline: Bin, sink: Reference) -> None:
    require_video(pipeline, sink)
    _refuse_second_sink(pipeline)  # A bin may add the sink that a property names only now.
