"""A GStreamer pipeline, and its bus."""

import ctypes
import enum
import os
import warnings
from ctypes import byref, c_uint64, c_void_p

from ._errors import Error, PipelineWarning
from ._native import Message, Reference, gst, take_error, take_text

_PARSE_FATAL_ERRORS = 1
_STATE_NULL, _STATE_PLAYING = 1, 4
_STATS = ("frames", "bytes-uploaded", "bytes-downloaded", "bytes-staged")


class _MessageType(enum.IntFlag):
    EOS = 1
    ERROR = 2
    WARNING = 4


class Bin:
    """A pipeline of two elements or more, from a description as gst-launch-1.0 takes it."""

    # The process that first played one. A forked child lacks the threads that GStreamer counts on.
    _player: int | None = None

    def __init__(self, description: str) -> None:
        self._refuse_fork()
        if "\0" in description:
            raise ValueError("The description has a null character")
        error = c_void_p()
        parsed = gst().gst_parse_launch_full(
            os.fsencode(description), None, _PARSE_FATAL_ERRORS, byref(error)
        )
        if not parsed:
            raise Error(take_error(error))
        self._bin = Reference(gst().g_object_ref_sink(parsed), gst().gst_object_unref)
        self._bus = Reference(gst().gst_element_get_bus(parsed), gst().gst_object_unref)

    def element(self, name: str) -> Reference:
        found = gst().gst_bin_get_by_name(self._bin, name.encode())
        if not found:
            raise KeyError(f"The pipeline has no element named {name}")
        return Reference(found, gst().gst_object_unref)

    def stats(self, name: str) -> dict[str, int]:
        element = self.element(name)
        its_class = c_void_p.from_address(element.address)
        if not gst().g_object_class_find_property(its_class, b"active-backend"):
            raise ValueError(f"{name} is not an element of cudafilters")
        pointer = c_void_p()
        gst().g_object_get(element, b"stats", byref(pointer), None)
        structure = Reference(pointer.value or 0, gst().gst_structure_free)
        counts = {field: c_uint64() for field in _STATS}
        for field, count in counts.items():
            gst().gst_structure_get_uint64(structure, field.encode(), byref(count))
        return {field: count.value for field, count in counts.items()}

    def play(self) -> None:
        self._refuse_fork()
        Bin._player = os.getpid()
        if not gst().gst_element_set_state(self._bin, _STATE_PLAYING):
            self.has_ended(0)
            raise Error("The pipeline does not start, and does not say why")

    def stop(self) -> None:
        if Bin._player == os.getpid():
            gst().gst_element_set_state(self._bin, _STATE_NULL)

    @staticmethod
    def _refuse_fork() -> None:
        if Bin._player not in (None, os.getpid()):
            raise Error(
                "This process was forked after a pipeline had played, and GStreamer would hang in "
                "it. Start workers with multiprocessing's 'spawn' or 'forkserver' method."
            )

    def has_ended(self, timeout: int) -> bool:
        """Read the bus, for up to that many nanoseconds. It warns, and raises the first error."""
        wanted = _MessageType.EOS | _MessageType.ERROR | _MessageType.WARNING
        while address := gst().gst_bus_timed_pop_filtered(self._bus, timeout, wanted):
            owned = Reference(address, gst().gst_mini_object_unref)
            message = Message.from_address(owned.address)
            if message.type == _MessageType.EOS:
                return True
            if message.type == _MessageType.ERROR:
                raise _error_in(message)
            # With no name, so that Python shows it once however many elements lack a GPU.
            warnings.warn(_parse(message)[0], PipelineWarning, stacklevel=1)
        return False


def _parse(message: Message) -> tuple[str, str]:
    is_error = message.type == _MessageType.ERROR
    parse = gst().gst_message_parse_error if is_error else gst().gst_message_parse_warning
    error, debug = c_void_p(), c_void_p()
    parse(ctypes.addressof(message), byref(error), byref(debug))
    return take_error(error), take_text(debug.value)


def _error_in(message: Message) -> Error:
    text, debug = _parse(message)
    source = take_text(gst().gst_object_get_name(message.source)) if message.source else "pipeline"
    # Stock elements keep the cause, such as a file's name or "not-negotiated", for the lines of the
    # debug text that follow its place in their source.
    cause = debug.partition("\n")[2]
    return Error(f"{source}: {text}" + (f" ({cause})" if cause else ""), debug)
