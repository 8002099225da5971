"""What a pipeline says."""

import collections
import ctypes
import enum
import threading
import time
import warnings
from ctypes import byref, c_void_p

from ._errors import Error, PipelineWarning, SettingError
from ._native import (
    CLOCK_TIME_NONE,
    GError,
    Message,
    Reference,
    gst,
    name_of,
    take_error,
    take_text,
)

_MOST_WARNINGS = 64
_PARSE_ERROR_DELAYED_LINK = 7
_RESOURCE_ERROR_SETTINGS = 13
_STREAM_TYPES_AUDIO_AND_TEXT = (2, 16)


class _Type(enum.IntEnum):
    EOS = 1
    ERROR = 2
    WARNING = 4
    APPLICATION = 1 << 14
    EXTENDED = 1 << 31  # A filter can name those below only all together.
    STREAM_COLLECTION = EXTENDED + 4


class LinkError(Error):
    """A pad that the description waits for has not appeared, or does not fit."""


class Bus:
    """Keeps what matters of a bus's messages, in bounded memory however long nobody looks.

    A thread waits in GStreamer for the few kinds that we read. That call throws the others away as
    they come, and needs nothing of Python to do so.

    Attributes:
        error: The first one.
        has_ended: Whether every sink has had EOS.
        lacks_video_since: By `time.monotonic`, when the input said that it has only sound or text.
    """

    def __init__(self, pipeline: Reference) -> None:
        self.error: Error | None = None
        self.has_ended = False
        self.lacks_video_since: float | None = None
        self._bus = Reference(gst().gst_element_get_bus(pipeline), gst().gst_object_unref)
        self._warnings: collections.deque[str] = collections.deque()
        self._reader: threading.Thread | None = None
        self._is_listening = False
        self._is_over = threading.Event()

    def listen(self) -> None:
        """Read what is there, and from then on what comes."""
        if self._is_listening:
            return
        while self.read(0):
            pass
        self._is_listening = True
        self._reader = threading.Thread(target=self._listen, name="cudafilters bus", daemon=True)
        self._reader.start()

    def stop_listening(self) -> None:
        self._is_listening = False
        reader, self._reader = self._reader, None
        # The garbage collector can stop a pipeline on any thread, even that one.
        if reader and reader.is_alive() and reader is not threading.current_thread():
            self._wake_reader()
            reader.join()

    def read(self, timeout: int) -> bool:
        """Wait up to that many nanoseconds for one message, and say whether it came."""
        wanted = _Type.EOS | _Type.APPLICATION | _Type.EXTENDED
        if len(self._warnings) < _MOST_WARNINGS:
            wanted |= _Type.WARNING
        if self.error is None:
            wanted |= _Type.ERROR
        address = gst().gst_bus_timed_pop_filtered(self._bus, timeout, wanted)
        if address:
            owned = Reference(address, gst().gst_mini_object_unref)
            self._note(Message.from_address(owned.address))
        return bool(address)

    def wait_for_end(self, seconds: float) -> None:
        """Wait at most so long for EOS or an error."""
        self._is_over.wait(seconds)

    def pass_warnings_on(self) -> None:
        texts = [self._warnings.popleft() for _ in range(len(self._warnings))]
        if texts and self._is_listening:
            self._wake_reader()  # It may have had no room for more.
        for text in texts:
            # With no element's name, so that Python shows it once however many pipelines say it.
            warnings.warn(text, PipelineWarning, stacklevel=1)

    def _listen(self) -> None:
        while self._is_listening:
            self.read(CLOCK_TIME_NONE)

    def _wake_reader(self) -> None:
        gst().gst_bus_post(self._bus, gst().gst_message_new_custom(_Type.APPLICATION, None, None))

    def _note(self, message: Message) -> None:
        if message.type == _Type.EOS:
            self.has_ended = True
        elif message.type == _Type.STREAM_COLLECTION:
            self.lacks_video_since = time.monotonic() if _lists_no_video(message) else None
        elif message.type in (_Type.ERROR, _Type.WARNING):
            self._note_complaint(message)
        if self.has_ended or self.error:
            self._is_over.set()

    def _note_complaint(self, message: Message) -> None:
        is_error = message.type == _Type.ERROR
        parse = gst().gst_message_parse_error if is_error else gst().gst_message_parse_warning
        error, raw_debug = c_void_p(), c_void_p()
        parse(ctypes.addressof(message), byref(error), byref(raw_debug))
        kind = _kind_of(GError.from_address(error.value or 0))
        text, debug = take_error(error), take_text(raw_debug.value)
        # GStreamer only warns of a failed link, though the pipeline will then wait for it for ever.
        if not is_error and kind is not LinkError:
            self._warnings.append(text)
        elif self.error is None:
            # Stock elements keep the cause, such as a file's name or "not-negotiated", for the
            # lines of the debug text that follow its place in their source.
            cause = debug.partition("\n")[2]
            self.error = kind(_speaker_of(message) + text + (f" ({cause})" if cause else ""), debug)


def _speaker_of(message: Message) -> str:
    """Return the element's name, but not in the package's own, whose names start with `_`."""
    if not message.source:
        return "pipeline: "
    path = take_text(gst().gst_object_get_path_string(message.source))
    return "" if ":_" in path else f"{name_of(message.source)}: "


def _kind_of(error: GError) -> type[Error]:
    kinds = {
        (gst().gst_parse_error_quark(), _PARSE_ERROR_DELAYED_LINK): LinkError,
        (gst().gst_resource_error_quark(), _RESOURCE_ERROR_SETTINGS): SettingError,
    }
    return kinds.get((error.domain, error.code), Error)


def _lists_no_video(message: Message) -> bool:
    pointer = c_void_p()
    gst().gst_message_parse_stream_collection(ctypes.addressof(message), byref(pointer))
    streams = Reference(pointer.value or 0, gst().gst_object_unref)
    types = {
        gst().gst_stream_get_stream_type(gst().gst_stream_collection_get_stream(streams, index))
        for index in range(gst().gst_stream_collection_get_size(streams))
    }
    return bool(types) and types.issubset(_STREAM_TYPES_AUDIO_AND_TEXT)
