"""A pipeline as a source of frames."""

import operator
import re
import weakref
from collections.abc import Generator
from typing import Literal, get_args

from ._bin import Bin
from ._errors import Error, NotInstalledError
from ._frame import Frame
from ._native import Reference, gst

Backend = Literal["auto", "cuda", "cpu"]

_SINK_NAME = "cudatensorsink"
_FORMAT_HINT = "The sink takes RGB and gray formats, which a last `! cudavideoconvert` gives."
# In nanoseconds. Python sees a Ctrl-C, and we see the bus, only between two waits.
_LONGEST_WAIT = 50_000_000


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

    Raises:
        NotInstalledError: GStreamer or the plugin is missing.
        Error: The description does not parse or link.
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
    ) -> None:
        if backend not in get_args(Backend):
            raise ValueError(f"backend is {backend!r}, but must be 'auto', 'cuda' or 'cpu'")
        _check_range("cuda_device_id", cuda_device_id, least=-1)
        _check_range("max_buffers", max_buffers, least=1)
        if re.search(r"!\s*((cudatensor|app|fake)sink(\s+\S+=\S+)*\s*)?$", description):
            raise ValueError("End the description before the last '!': the sink is added for you")
        _require_plugin()
        self._bin = Bin(
            f"{description} ! cudatensorsink name={_SINK_NAME} backend={backend} "
            f"cuda-device-id={cuda_device_id:d} max-buffers={max_buffers:d} drop={bool(drop)} "
            f"sync={bool(sync)}"
        )
        self._sink = self._bin.element(_SINK_NAME)
        self._max_buffers = max_buffers
        self._has_played = False
        self._is_stopping = False

    def __iter__(self) -> Generator[Frame, None, None]:
        """Play, and yield each frame. However the loop ends, the pipeline stops.

        Raises:
            Error: An element posted an error. The frames in the sink come first.
        """
        if self._has_played:
            # A description's links to pads that appear later, such as decodebin's, are made once.
            raise Error("A Pipeline plays only once: make a new one")
        self._has_played = True
        stop = weakref.finalize(self, self._bin.stop)  # Also if Python exits in mid-loop.
        try:
            self._bin.play()
            yield from self._frames()
        except Error as error:
            if re.search("not-(linked|negotiated)", str(error)):
                raise Error(f"{error}. {_FORMAT_HINT}", error.debug) from None
            raise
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

    def _frames(self) -> Generator[Frame, None, None]:
        while not self._is_stopping:
            # After our last frame, another branch may still have a file to finish.
            is_drained = gst().gst_app_sink_is_eos(self._sink)
            try:
                if self._bin.has_ended(_LONGEST_WAIT if is_drained else 0):
                    return
            except Error:
                for _ in range(self._max_buffers):
                    if not (frame := self._pull(0)):
                        break
                    yield frame
                raise
            if frame := self._pull(_LONGEST_WAIT):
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
) -> Generator[Frame, None, None]:
    """Return the frames of a new `Pipeline`, which explains the arguments."""
    pipeline = Pipeline(
        description,
        backend=backend,
        cuda_device_id=cuda_device_id,
        max_buffers=max_buffers,
        drop=drop,
        sync=sync,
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
