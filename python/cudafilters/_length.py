"""Counting a file's frames."""

import threading
from ctypes import byref, c_int64, c_void_p

from ._bin import LONGEST_WAIT, Bin
from ._errors import Error
from ._native import Reference, gst, take_error
from ._properties import set_properties


def count_frames(source: str) -> int:
    element = Bin.of_ours("cudamediasrc name=source ! fakesink").element("source")
    set_properties(element, {"location": source})
    cancellable = Reference(gst().g_cancellable_new(), gst().g_object_unref)
    count, error = c_int64(), c_void_p()
    # On a thread, so that this one sees a Ctrl-C.
    counter = threading.Thread(
        target=gst().g_signal_emit_by_name,
        args=(element, b"count-frames", cancellable, byref(error), byref(count)),
    )
    counter.start()
    try:
        while counter.is_alive():
            counter.join(LONGEST_WAIT / 1e9)
    finally:
        gst().g_cancellable_cancel(cancellable)
        counter.join()
        failure = take_error(error) if error else None
    if failure:
        raise Error(failure)
    return count.value
