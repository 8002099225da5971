"""A GStreamer pipeline, from its description to its stop."""

import ctypes
import os
import time
import warnings
from ctypes import byref, c_int, c_uint64, c_void_p

from ._bus import Bus
from ._errors import Error, PipelineWarning
from ._native import Reference, gst, take_error, take_objects

_PARSE_FATAL_ERRORS = 1
_STATE_NULL, _STATE_PLAYING = 1, 4
_STATS = ("frames", "bytes-uploaded", "bytes-downloaded", "bytes-staged")
_SECONDS_TO_FINISH = 5
# In nanoseconds. Python sees a Ctrl-C only between two waits.
LONGEST_WAIT = 50_000_000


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
        self.bus = Bus(self._bin)
        self._has_started = False
        self._has_sent_eos = False

    def children(self) -> list[Reference]:
        return take_objects(gst().gst_bin_iterate_elements(self._bin))

    def sources(self) -> list[Reference]:
        return take_objects(gst().gst_bin_iterate_sources(self._bin))

    def sinks(self) -> list[Reference]:
        return take_objects(gst().gst_bin_iterate_sinks(self._bin))

    def count(self, type_name: bytes) -> int:
        """Return how many elements of that type there are, at any depth."""
        elements = take_objects(gst().gst_bin_iterate_recurse(self._bin))
        return sum(gst().g_type_name_from_instance(each) == type_name for each in elements)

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
        self._has_started = bool(gst().gst_element_set_state(self._bin, _STATE_PLAYING))
        self.bus.listen()
        if not self._has_started:
            raise self.bus.error or Error("The pipeline does not start, and does not say why")

    def send_eos(self) -> None:
        """End the input, and let all that is under way reach the sinks."""
        if self._has_sent_eos:
            return
        self._has_sent_eos = True
        # After an early error the pipeline itself would leave them paused.
        for sink in self.sinks():
            gst().gst_element_set_state(sink, _STATE_PLAYING)
        # On a thread of GStreamer's, since it waits for any source that a full queue holds up.
        send = ctypes.cast(gst().gst_element_send_event, c_void_p)
        gst().gst_element_call_async(self._bin, send, gst().gst_event_new_eos(), None)

    def stop(self, own_sink: Reference | None = None) -> None:
        """Stop. If there is a sink beside `own_sink`, it first gets to finish its file."""
        if Bin._player != os.getpid():
            return
        problem = None
        try:
            self.bus.stop_listening()
            if own_sink and self._is_recording():
                problem = self._finish(own_sink)
        finally:
            if self._has_sent_eos and not self.bus.has_ended:
                self._unblock()
            gst().gst_element_set_state(self._bin, _STATE_NULL)
        self.bus.pass_warnings_on()
        if problem:
            text = f"The pipeline's other sinks may not have finished: {problem}"
            warnings.warn(text, PipelineWarning, stacklevel=1)

    def _is_recording(self) -> bool:
        state = c_int()
        gst().gst_element_get_state(self._bin, byref(state), None, 0)
        failed_at_start = self.bus.error is not None and state.value != _STATE_PLAYING
        return self._has_started and not failed_at_start and len(self.sinks()) > 1

    def _finish(self, own_sink: Reference) -> str | None:
        """Wait for EOS, and return what went wrong."""
        # Nobody takes its frames any more, and it must not hold up the others.
        for name, value in (b"drop", b"true"), (b"wait-on-eos", b"false"), (b"sync", b"false"):
            gst().gst_util_set_object_arg(own_sink, name, value)
        deadline = time.monotonic() + _SECONDS_TO_FINISH
        while not self.bus.has_ended:
            if time.monotonic() > deadline:
                return str(self.bus.error or f"no EOS came within {_SECONDS_TO_FINISH} seconds")
            self.send_eos()
            self.bus.read(LONGEST_WAIT)
        return None

    def _unblock(self) -> None:
        """Free an EOS that is still stuck behind a sink, since a change of state waits for it."""
        for sink in self.sinks():
            for pad in take_objects(gst().gst_element_iterate_sink_pads(sink)):
                gst().gst_pad_send_event(pad, gst().gst_event_new_flush_start())

    @staticmethod
    def _refuse_fork() -> None:
        if Bin._player not in (None, os.getpid()):
            raise Error(
                "This process was forked after a pipeline had played, and GStreamer would hang in "
                "it. Start workers with multiprocessing's 'spawn' or 'forkserver' method."
            )
