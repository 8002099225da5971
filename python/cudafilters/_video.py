"""A file or a camera, as frames for a model."""

import math
import weakref
from collections.abc import Generator

from . import _arguments
from ._arguments import Backend, Location
from ._frame import Frame
from ._length import count_frames
from ._options import Color, Dtype, Fit, Numbers, Options, Size
from ._reader import Facts, Reader

_LATEST_NANOSECOND = 2**62


class Video:
    """What `open` returns. A loop over it gives `frames()`, and can be run again.

    It pickles by the arguments of `open`, and the copy opens its source only when it is used.
    """

    # The one whose first frame waits for its first loop. A program may keep thousands of others.
    _newest: "weakref.ref[Video] | None" = None

    def __init__(self, source: str, options: Options) -> None:
        self._source = source
        self._options = options
        self._known: Facts | None = None
        self._length: int | None = None
        self._prepared: list[Reader] = []  # One at most. Any thread can take from a list.
        self._readers: set[Reader] = set()  # Of the loops that are running.

    @property
    def width(self) -> int:
        """In square pixels: upright and filtered, but before any resizing."""
        return self._facts().width

    @property
    def height(self) -> int:
        return self._facts().height

    @property
    def fps(self) -> float | None:
        """The mean, where the rate varies. None if it is unknown, as for a picture."""
        if self._facts().fps is None and self.duration:
            return len(self) / self.duration
        return self._facts().fps

    @property
    def duration(self) -> float | None:
        """In seconds. None if it is unknown, as for a picture or a live source."""
        return self._facts().duration

    def frames(
        self, start: float = 0, count: int | None = None, step: int = 1, with_source: bool = False
    ) -> Generator[Frame, None, None]:
        """Return the frames. Of a live source, each is the newest that there is.

        Args:
            start: The first is the one that is shown at so many seconds.
            count: The most to give.
            step: One in so many is given, and the others are not converted.
            with_source: Whether each has its `source`.

        Raises:
            Error: In the loop, after the frames before the failure.
        """
        first = min(round(_arguments.seconds("start", start) * 1e9), _LATEST_NANOSECOND)
        if first > 0 and self._facts().is_live:
            raise ValueError(f"start is {start}, but must be 0 for a live source")
        return self._frames(
            first,
            math.inf if count is None else _arguments.whole("count", count, 0, 2**63),
            _arguments.whole("step", step, 1),
            bool(with_source),
        )

    def close(self) -> None:
        """End its loops, and let go of the file or the camera. A new loop opens that again."""
        self._drop_prepared()
        for reader in list(self._readers):
            reader.stop()
            reader.close()

    def __iter__(self) -> Generator[Frame, None, None]:
        return self.frames()

    def __len__(self) -> int:
        """Return how many frames a loop gives. The first call reads the whole file."""
        if self._facts().is_live:
            raise TypeError("A live source has no len()")
        if self._length is None:
            # With a copy, whose loop `close` does not end.
            self._length = (
                count_frames(self._source)
                if self._facts().keeps_count
                else sum(1 for _ in Video(self._source, self._options))
            )
        return self._length

    def __bool__(self) -> bool:
        return True

    def __enter__(self) -> "Video":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[type["Video"], tuple[str, Options]]:
        return Video, (self._source, self._options)

    def _facts(self) -> Facts:
        if self._known is None:
            if Video._newest and (newest := Video._newest()):
                newest._drop_prepared()
            reader = Reader(self._source, self._options)
            try:
                self._known = reader.prepare()
            except BaseException:
                reader.close()
                raise
            self._prepared.append(reader)
            Video._newest = weakref.ref(self)
        return self._known

    def _take_prepared(self) -> Reader | None:
        try:
            return self._prepared.pop()
        except IndexError:
            return None

    def _drop_prepared(self) -> None:
        if reader := self._take_prepared():
            reader.close()

    def _frames(
        self, start: int, count: float, step: int, with_source: bool
    ) -> Generator[Frame, None, None]:
        if with_source:
            self._drop_prepared()
        reader = self._take_prepared() or Reader(self._source, self._options, with_source)
        self._readers.add(reader)
        try:
            reader.play(start, step)
            while count > 0 and (frame := reader.take(math.inf)):
                count -= 1
                if count == 0:
                    reader.close()  # Now, since `next` may never be called again.
                yield frame
        except EOFError:
            return
        finally:
            self._readers.discard(reader)
            reader.close()


def open(
    source: Location,
    *,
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
) -> Video:
    """Return a source's frames: upright, progressive, in SDR and with square pixels.

    Args:
        source: A path, a file, http or rtsp URI, or a camera such as "/dev/video0".
        size: The frames' width and height. If one is None, it follows from the other.
        fit: How a picture of another shape takes that size. "contain" adds borders, "cover" cuts
            out the middle, and "stretch" distorts it.
        border_color: (r, g, b), (r, g, b, a) or 0xRRGGBB.
        format: The order of the channels. "RGBP" and "BGRP" have them first, and "RGB", "BGR",
            "RGBA", "GRAY8" and the others last.
        dtype: "native" is the format's uint8 or uint16. Floats are (v / max - mean) / std.
        mean: One number for all channels, or one for each. By default 0.
        std: Likewise. By default 1.
        filters: Elements that run before the resizing, as "cudalens location=a.yaml ! cudagray".
        backend: Where to work. "auto" is the GPU if there is one.
        cuda_device_id: The GPU's index, or -1 for the first.

    Raises:
        Error: The source gives no frame.
    """
    options = Options.of(
        size, fit, border_color, format, dtype, mean, std, filters, backend, cuda_device_id
    )
    video = Video(_arguments.source("source", source), options)
    video._facts()
    return video
