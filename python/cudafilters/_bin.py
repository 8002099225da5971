"""A GStreamer pipeline, from its description to its stop."""

import ctypes
import os
import threading
import time
import warnings
from ctypes import byref, c_int, c_void_p

from ._bus import Bus
from ._errors import Error, NotInstalledError, PipelineWarning, SettingError
from ._native import FORMAT_TIME, Reference, gst, take_error, take_object, take_objects
from ._properties import has_property, set_properties, stats_of

_PARSE_FATAL_ERRORS = 1
_STATE_NULL, _STATE_PAUSED, _STATE_PLAYING = 1, 3, 4
_SEEK_FLUSH, _SEEK_KEY_UNIT = 1, 4  # With the second, the first frame keeps its own time.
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
            raise SettingError(take_error(error))
        self._bin = Reference(gst().g_object_ref_sink(parsed), gst().gst_object_unref)
        self.bus = Bus(self._bin)
        self._has_started = False
        self._has_sent_eos = False
        self._state_lock = threading.Lock()  # Any thread may stop it, and then nothing starts it.
        self._has_stopped = False

    @staticmethod
    def of_ours(description: str, backend: str = "auto", cuda_device_id: int = -1) -> "Bin":
        """Return one with the two media bins, in which all of our elements work in one place."""
        require_element("cudamediasrc")
        pipeline = Bin(description)
        for element in pipeline.children():
            if has_property(element, "active-backend"):
                if backend != "auto":
                    set_properties(element, {"backend": backend})
                if cuda_device_id >= 0:
                    set_properties(element, {"cuda-device-id": cuda_device_id})
        return pipeline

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
        if not has_property(element, "active-backend"):
            raise ValueError(f"{name} is not an element of cudafilters")
        return stats_of(element)

    def pause(self) -> None:
        self._start(_STATE_PAUSED)

    def play(self) -> None:
        self._start(_STATE_PLAYING)

    def seek(self, source: Reference, nanoseconds: int) -> None:
        self._refuse_fork()
        with self._state_lock:
            if not self._has_stopped:
                flags = _SEEK_FLUSH | _SEEK_KEY_UNIT
                gst().gst_element_seek_simple(source, FORMAT_TIME, flags, nanoseconds)

    @staticmethod
    def is_forked() -> bool:
        return Bin._player not in (None, os.getpid())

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
        if self.is_forked():
            gst().g_object_ref_sink(self._bin)  # It can neither stop nor be freed here.
            return
        with self._state_lock:
            self._has_stopped = True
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

    def _start(self, state: int) -> None:
        self._refuse_fork()
        Bin._player = os.getpid()
        with self._state_lock:
            if self._has_stopped:
                return
            has_failed = not gst().gst_element_set_state(self._bin, state)
            is_first = not self._has_started
            self._has_started = self._has_started or not has_failed
            self.bus.listen()
        if has_failed and is_first:  # A later failure is the stream's, and comes after its frames.
            raise self.bus.error or Error("The pipeline does not start, and does not say why")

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
        if Bin.is_forked():
            raise Error(
                "This process was forked after a pipeline had played, and GStreamer would hang in "
                "it. Start workers with multiprocessing's 'spawn' or 'forkserver' method."
            )


def require_element(name: str) -> None:
    if not take_object(gst().gst_element_factory_find(name.encode())):
        raise NotInstalledError(
            f"GStreamer does not find the cudafilters plugin, or only one without {name}. "
            "In the cudafilters sources, run `meson setup build && sudo meson install -C build`, "
            "or add the folder of libgstcudafilters.so to GST_PLUGIN_PATH: see docs/install.md."
        )
