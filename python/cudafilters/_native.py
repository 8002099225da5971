"""The few C functions and structures of GLib and GStreamer that the package uses."""

import ctypes
import functools
import operator
from collections.abc import Callable
from ctypes import byref, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint, c_uint64, c_void_p
from fractions import Fraction
from types import SimpleNamespace
from typing import Any

from ._errors import Error, NotInstalledError

CLOCK_TIME_NONE = 2**64 - 1
FORMAT_TIME = 3

# Each library's functions, with their result and then their arguments.
_FUNCTIONS: dict[str, dict[str, tuple[Any, ...]]] = {
    "libglib-2.0.so.0": {
        "g_bytes_get_data": (c_void_p, c_void_p, c_void_p),
        "g_bytes_new": (c_void_p, c_char_p, c_size_t),
        "g_error_free": (None, c_void_p),
        "g_free": (None, c_void_p),
    },
    "libgobject-2.0.so.0": {
        "g_bytes_get_type": (c_size_t,),
        "g_object_class_find_property": (c_void_p, c_void_p, c_char_p),
        "g_object_class_list_properties": (c_void_p, c_void_p, c_void_p),
        "g_object_get": (None, c_void_p, c_char_p),
        "g_object_ref_sink": (c_void_p, c_void_p),
        "g_object_set_property": (None, c_void_p, c_char_p, c_void_p),
        "g_object_unref": (None, c_void_p),
        "g_param_value_validate": (c_int, c_void_p, c_void_p),
        "g_signal_emit_by_name": (None, c_void_p, c_char_p),
        "g_type_check_instance_is_a": (c_int, c_void_p, c_size_t),
        "g_type_class_peek": (c_void_p, c_size_t),
        "g_type_fundamental": (c_size_t, c_size_t),
        "g_type_name": (c_char_p, c_size_t),
        "g_type_name_from_instance": (c_char_p, c_void_p),
        "g_value_dup_object": (c_void_p, c_void_p),
        "g_value_get_boxed": (c_void_p, c_void_p),
        "g_value_init": (c_void_p, c_void_p, c_size_t),
        "g_value_set_string": (None, c_void_p, c_char_p),
        "g_value_take_boxed": (None, c_void_p, c_void_p),
        "g_value_unset": (None, c_void_p),
    },
    "libgstreamer-1.0.so.0": {
        "gst_bin_get_by_name": (c_void_p, c_void_p, c_char_p),
        "gst_bin_iterate_elements": (c_void_p, c_void_p),
        "gst_bin_iterate_recurse": (c_void_p, c_void_p),
        "gst_bin_iterate_sinks": (c_void_p, c_void_p),
        "gst_bin_iterate_sources": (c_void_p, c_void_p),
        "gst_buffer_get_custom_meta": (c_void_p, c_void_p, c_char_p),
        "gst_buffer_new": (c_void_p,),
        "gst_bus_post": (c_int, c_void_p, c_void_p),
        "gst_bus_timed_pop_filtered": (c_void_p, c_void_p, c_uint64, c_uint),
        "gst_caps_get_structure": (c_void_p, c_void_p, c_uint),
        "gst_caps_to_string": (c_void_p, c_void_p),
        "gst_custom_meta_get_structure": (c_void_p, c_void_p),
        "gst_element_call_async": (None, c_void_p, c_void_p, c_void_p, c_void_p),
        "gst_element_factory_find": (c_void_p, c_char_p),
        "gst_element_get_bus": (c_void_p, c_void_p),
        "gst_element_get_state": (c_int, c_void_p, c_void_p, c_void_p, c_uint64),
        "gst_element_get_static_pad": (c_void_p, c_void_p, c_char_p),
        "gst_element_iterate_sink_pads": (c_void_p, c_void_p),
        "gst_element_iterate_src_pads": (c_void_p, c_void_p),
        "gst_element_query_duration": (c_int, c_void_p, c_int, c_void_p),
        "gst_element_seek_simple": (c_int, c_void_p, c_int, c_int, c_int64),
        "gst_element_send_event": (c_int, c_void_p, c_void_p),
        "gst_element_set_state": (c_int, c_void_p, c_int),
        "gst_event_new_custom": (c_void_p, c_uint, c_void_p),
        "gst_event_new_eos": (c_void_p,),
        "gst_event_new_flush_start": (c_void_p,),
        "gst_init_check": (c_int, c_void_p, c_void_p, c_void_p),
        "gst_iterator_free": (None, c_void_p),
        "gst_iterator_next": (c_int, c_void_p, c_void_p),
        "gst_iterator_resync": (None, c_void_p),
        "gst_message_new_custom": (c_void_p, c_uint, c_void_p, c_void_p),
        "gst_message_parse_error": (None, c_void_p, c_void_p, c_void_p),
        "gst_message_parse_stream_collection": (None, c_void_p, c_void_p),
        "gst_message_parse_warning": (None, c_void_p, c_void_p, c_void_p),
        "gst_mini_object_ref": (c_void_p, c_void_p),
        "gst_mini_object_unref": (None, c_void_p),
        "gst_object_get_name": (c_void_p, c_void_p),
        "gst_object_get_path_string": (c_void_p, c_void_p),
        "gst_object_unref": (None, c_void_p),
        "gst_pad_get_current_caps": (c_void_p, c_void_p),
        "gst_pad_get_parent_element": (c_void_p, c_void_p),
        "gst_pad_get_peer": (c_void_p, c_void_p),
        "gst_pad_is_linked": (c_int, c_void_p),
        "gst_pad_query_caps": (c_void_p, c_void_p, c_void_p),
        "gst_pad_send_event": (c_int, c_void_p, c_void_p),
        "gst_parse_error_quark": (c_uint,),
        "gst_parse_launch_full": (c_void_p, c_char_p, c_void_p, c_int, c_void_p),
        "gst_resource_error_quark": (c_uint,),
        "gst_sample_get_buffer": (c_void_p, c_void_p),
        "gst_sample_get_caps": (c_void_p, c_void_p),
        "gst_sample_get_segment": (c_void_p, c_void_p),
        "gst_segment_to_stream_time_full": (c_int, c_void_p, c_int, c_uint64, c_void_p),
        "gst_stream_collection_get_size": (c_uint, c_void_p),
        "gst_stream_collection_get_stream": (c_void_p, c_void_p, c_uint),
        "gst_stream_error_quark": (c_uint,),
        "gst_stream_get_stream_type": (c_uint, c_void_p),
        "gst_structure_free": (None, c_void_p),
        "gst_structure_get_double": (c_int, c_void_p, c_char_p, c_void_p),
        "gst_structure_get_fraction": (c_int, c_void_p, c_char_p, c_void_p, c_void_p),
        "gst_structure_get_int": (c_int, c_void_p, c_char_p, c_void_p),
        "gst_structure_get_string": (c_char_p, c_void_p, c_char_p),
        "gst_structure_get_uint64": (c_int, c_void_p, c_char_p, c_void_p),
        "gst_structure_get_value": (c_void_p, c_void_p, c_char_p),
        "gst_structure_new_empty": (c_void_p, c_char_p),
        "gst_structure_new_from_string": (c_void_p, c_char_p),
        "gst_util_set_object_arg": (None, c_void_p, c_char_p, c_char_p),
        "gst_value_deserialize_with_pspec": (c_int, c_void_p, c_char_p, c_void_p),
        "gst_value_serialize": (c_void_p, c_void_p),
    },
    "libgio-2.0.so.0": {
        "g_cancellable_cancel": (None, c_void_p),
        "g_cancellable_new": (c_void_p,),
    },
    "libgstvideo-1.0.so.0": {
        "gst_video_filter_get_type": (c_size_t,),
        "gst_video_region_of_interest_meta_add_param": (None, c_void_p, c_void_p),
        "gst_buffer_add_video_region_of_interest_meta": (
            c_void_p,
            c_void_p,
            c_char_p,
            *[c_uint] * 4,
        ),
    },
    "libgstapp-1.0.so.0": {
        "gst_app_sink_is_eos": (c_int, c_void_p),
        "gst_app_sink_try_pull_preroll": (c_void_p, c_void_p, c_uint64),
        "gst_app_sink_try_pull_sample": (c_void_p, c_void_p, c_uint64),
        "gst_app_src_end_of_stream": (c_int, c_void_p),
    },
}


class GError(ctypes.Structure):
    """A GError."""

    _fields_ = [("domain", c_uint), ("code", c_int), ("message", c_char_p)]


class _MiniObject(ctypes.Structure):
    _fields_ = [
        ("type", c_size_t),
        ("counts_and_flags", c_uint * 3),
        ("functions", c_void_p * 3),
        ("private_count", c_uint),
        ("private_data", c_void_p),
    ]


class Buffer(ctypes.Structure):
    """The start of a GstBuffer, whose times only macros give."""

    _fields_ = [
        ("mini_object", _MiniObject),
        ("pool", c_void_p),
        ("pts", c_uint64),
        ("dts", c_uint64),
        ("duration", c_uint64),
    ]


class Message(ctypes.Structure):
    """The start of a GstMessage."""

    _fields_ = [
        ("mini_object", _MiniObject),
        ("type", c_uint),
        ("timestamp", c_uint64),
        ("source", c_void_p),
    ]


class Segment(ctypes.Structure):
    """The start of a GstSegment."""

    _fields_ = [("flags", c_uint), ("rates", c_double * 2), ("format", c_int)]


class Value(ctypes.Structure):
    """A GValue."""

    _fields_ = [("type", c_size_t), ("data", c_uint64 * 2)]


class Reference:
    """One reference to a C object. C functions take it in place of the address."""

    def __init__(self, address: int, release: Callable[[int], object]) -> None:
        self.address = address
        self._as_parameter_ = c_void_p(address)
        self._release = functools.partial(release, address)

    # Not a method: Python ignores an exception in one, so it would now and then swallow a Ctrl-C.
    __del__ = property(operator.attrgetter("_release"))


@functools.cache
def gst() -> SimpleNamespace:
    """Return the functions, once GStreamer is loaded and initialised."""
    functions = SimpleNamespace()
    for name, signatures in _FUNCTIONS.items():
        try:
            library = ctypes.CDLL(name)
        except OSError as error:
            raise NotInstalledError(
                f"GStreamer is not installed ({error}). On Debian or Ubuntu, `./dev package` in "
                "the cudafilters sources installs it and builds the plugin: see docs/install.md."
            ) from None
        for symbol, (result, *arguments) in signatures.items():
            function = library[symbol]
            function.restype, function.argtypes = result, arguments
            setattr(functions, symbol, function)
    if not functions.gst_init_check(None, None, None):
        raise Error("GStreamer cannot be initialised")
    return functions


def take_text(text: int | None) -> str:
    """Return a C string, and free it."""
    owned = Reference(text or 0, gst().g_free)
    return ctypes.string_at(owned.address).decode(errors="replace") if text else ""


def take_error(error: c_void_p) -> str:
    """Return a GError's message, and free it."""
    owned = Reference(error.value or 0, gst().g_error_free)
    message: bytes = GError.from_address(owned.address).message
    return message.decode(errors="replace")


def take_object(address: int | None) -> Reference | None:
    """Return the owner of a reference to a GstObject, unless that is null."""
    return Reference(address, gst().gst_object_unref) if address else None


def take_objects(iterator: int) -> list[Reference]:
    """Return all that a GstIterator over objects has, and free it."""
    has_item, has_changed = 1, 2
    owned = Reference(iterator, gst().gst_iterator_free)
    found, item = [], Value()
    while (result := gst().gst_iterator_next(owned, byref(item))) in (has_item, has_changed):
        if result == has_item:
            found.append(Reference(gst().g_value_dup_object(byref(item)), gst().gst_object_unref))
            gst().g_value_unset(byref(item))
        else:
            found.clear()
            gst().gst_iterator_resync(owned)
    return found


def name_of(element: Reference | int) -> str:
    return take_text(gst().gst_object_get_name(element))


def frame_rate_in(fields: int) -> Fraction:
    """Return that in a structure of caps, or 0."""
    frames, seconds = c_int(0), c_int(1)
    gst().gst_structure_get_fraction(fields, b"framerate", byref(frames), byref(seconds))
    return Fraction(frames.value, seconds.value)


def emit(element: Reference, signal: bytes, *arguments: object) -> int | None:
    """Return the pointer that an action signal gives. The arguments have their C types."""
    result = c_void_p()
    gst().g_signal_emit_by_name(element, signal, *arguments, byref(result))
    return result.value
