"""Frames of several sources at once."""

import dataclasses
import math
import os
import time
from collections.abc import Generator, Iterable

from . import _arguments
from ._arguments import Backend, Location
from ._errors import Error, SettingError
from ._frame import Frame
from ._options import Color, Dtype, Fit, Numbers, Options, Size
from ._reader import Reader

_SECONDS_BETWEEN_LOOKS = 0.002
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 30


@dataclasses.dataclass
class Batch:
    """At most one frame of each source. It has no frames if all that it brings is errors.

    Attributes:
        frames: In the order of their sources.
        indices: For each frame, its source's place in the list.
        errors: Why sources have failed since the last batch, by their places.
    """

    frames: list[Frame]
    indices: list[int]
    errors: dict[int, Error]


class _Feed:
    """One source, and what it has for the next batch."""

    def __init__(self, source: str, options: Options, with_source: bool) -> None:
        self.frame: Frame | None = None
        self.error: Error | None = None
        self.has_ended = False
        self._arguments = source, options, with_source
        self._reader: Reader | None = Reader(*self._arguments)
        self._is_playing = False
        self._is_file = source.startswith("file://") or os.path.isfile(source)
        self._is_live = False
        self._is_awaited = True
        self._pause = 0.0  # Before the next try. It is 0 unless the last one has failed.
        self._next_try = 0.0

    def wait_until(self, deadline: float) -> None:
        if self._is_awaited and not self.frame:
            # A file on this machine does not stall, and so its frames come in step with others'.
            self._take(math.inf if self._is_file else deadline - time.monotonic())

    def look(self) -> None:
        """Take what has come, without waiting."""
        if self._is_live or not self.frame:
            self._take(0)

    def hand_over(self) -> tuple[Frame | None, Error | None]:
        frame, error, self.frame, self.error = self.frame, self.error, None, None
        self._is_awaited = frame is not None
        return frame, error

    def close(self) -> None:
        if self._reader:
            self._is_live = self._is_live or self._reader.is_live
            self._reader.close()
        self._reader, self._is_playing = None, False

    def _take(self, timeout: float) -> None:
        if self.has_ended or time.monotonic() < self._next_try:
            return
        try:
            self._reader = self._reader or Reader(*self._arguments)
            if not self._is_playing:
                self._is_playing = True
                self._reader.play()
            if frame := self._reader.take(timeout):
                self.frame, self._pause = frame, 0
                self._is_live = self._is_live or (not self._is_file and self._reader.is_live)
        except EOFError:
            self.close()
            self.has_ended = not self._is_live
            if self._is_live:
                self._fail(Error("The live source has closed its stream"))
        except Error as error:
            self.close()
            if isinstance(error, SettingError) and not self._is_live:
                raise
            self.has_ended = not self._is_live
            self._fail(error)

    def _fail(self, error: Error) -> None:
        if self._pause == 0:
            self.error = error
        self._pause = min(max(2 * self._pause, _FIRST_PAUSE), _LONGEST_PAUSE)
        self._next_try = time.monotonic() + self._pause


def batches(
    sources: Iterable[Location],
    *,
    timeout: float = 0.1,
    with_source: bool = False,
    size: Size | None = None,
    fit: Fit = "contain",
    border_color: Color = 0,
    format: str = "RGBP",
    dtype: Dtype = "native",
    mean: Numbers | None = None,
    std: Numbers | None = None,
    filters: str | None = None,
    backend: Backend = "auto",
    cuda_device_id: int = -1,
) -> Generator[Batch, None, None]:
    """Return batches with the next frame of each file, and the newest of each live source.

    A source that fails is reported once. If it is live, it is tried again with a growing pause.
    The batches end when all sources have. `open` explains the other arguments.

    Args:
        timeout: How many seconds a batch waits for a camera or a server. One that misses it is not
            waited for until it gives a frame again.
        with_source: Whether each frame has its `source`.
    """
    if isinstance(sources, str | bytes) or not isinstance(sources, Iterable):
        raise TypeError("sources must be a list of paths or URIs")
    options = Options.of(
        size, fit, border_color, format, dtype, mean, std, filters, backend, cuda_device_id
    )
    timeout = _arguments.seconds("timeout", timeout)
    feeds = [
        _Feed(_arguments.source("A source", source), options, bool(with_source))
        for source in sources
    ]
    return _batches(feeds, timeout)


def _batches(feeds: list[_Feed], timeout: float) -> Generator[Batch, None, None]:
    try:
        for feed in feeds:
            feed.look()  # So that all start before the first is waited for.
        while not all(feed.has_ended and not feed.error for feed in feeds):
            batch = _next_batch(feeds, timeout)
            if batch.frames or batch.errors:
                yield batch
            else:
                time.sleep(_SECONDS_BETWEEN_LOOKS)
    finally:
        for feed in feeds:
            feed.close()


def _next_batch(feeds: list[_Feed], timeout: float) -> Batch:
    deadline = time.monotonic() + timeout
    for feed in feeds:
        feed.wait_until(deadline)
    batch = Batch([], [], {})
    for index, feed in enumerate(feeds):
        feed.look()
        frame, error = feed.hand_over()
        if frame:
            batch.frames.append(frame)
            batch.indices.append(index)
        if error:
            batch.errors[index] = error
    return batch
