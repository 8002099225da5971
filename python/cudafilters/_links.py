"""Why no frames reach the sink."""

import re
import time

from ._bin import Bin
from ._bus import LinkError
from ._errors import Error
from ._native import Reference, gst, take_object, take_objects, take_text

_FORMAT_HINT = "The sink takes RGB and gray formats, which a last `! cudavideoconvert` gives."
_NO_VIDEO = "The input has no video that can be decoded"
# Streams are announced before they are linked, and a description may draw pictures from sound.
_SECONDS_TO_LINK = 2


def explained(error: Error, pipeline: Bin, sink: Reference) -> Error:
    """Return the error, with its cause in front or advice behind if it is about a link."""
    if "not-negotiated" in str(error):
        return Error(f"{error}. {_FORMAT_HINT}", error.debug)
    is_about_link = isinstance(error, LinkError) or "not-linked" in str(error)
    lacks_only_sound = set(re.findall(r"Missing decoder: .*?\((\w+)/", str(error))) == {"audio"}
    if not (is_about_link or lacks_only_sound) or has_source(sink):
        return Error(str(error), error.debug)
    unused = _unused_media_types(pipeline)
    if "video/x-raw" in unused:
        return Error(f"{error}. {_FORMAT_HINT}", error.debug)
    if coded := [each for each in unused if each.startswith(("video/", "image/"))]:
        return Error(f"{error}. The video is {coded[0]}, which `decodebin` decodes.", error.debug)
    return Error(f"{_NO_VIDEO}. {error}", error.debug)


def require_video(pipeline: Bin, sink: Reference) -> None:
    """Raise if the only input has no video. decodebin3 says so with no error or warning."""
    since = pipeline.bus.lacks_video_since
    if since is None or time.monotonic() < since + _SECONDS_TO_LINK:
        return
    if len(pipeline.sources()) == 1 and not has_source(sink):
        raise Error(_NO_VIDEO)


def has_source(sink: Reference) -> bool:
    """Return whether links lead all the way back to an element with no input."""
    waiting, seen = [sink], {sink.address}
    while waiting:
        pads = take_objects(gst().gst_element_iterate_sink_pads(waiting.pop()))
        if not pads:
            return True
        for pad in pads:
            peer = take_object(gst().gst_pad_get_peer(pad))
            before = take_object(gst().gst_pad_get_parent_element(peer)) if peer else None
            if before and before.address not in seen:
                seen.add(before.address)
                waiting.append(before)
    return False


def _unused_media_types(pipeline: Bin) -> list[str]:
    types = []
    for element in pipeline.children():
        for pad in take_objects(gst().gst_element_iterate_src_pads(element)):
            if not gst().gst_pad_is_linked(pad):
                caps = Reference(gst().gst_pad_query_caps(pad, None), gst().gst_mini_object_unref)
                types.append(re.split("[,;(]", take_text(gst().gst_caps_to_string(caps)))[0])
    return types
