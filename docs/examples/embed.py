#!/usr/bin/env python3
"""Turn NumPy pictures gray and upside down with cudafilters.

Needs PyGObject and NumPy. Usage: embed.py [auto|cuda|cpu]
"""

import sys

import gi
import numpy as np
import numpy.typing as npt

gi.require_version("Gst", "1.0")
gi.require_version("GstVideo", "1.0")
from gi.repository import Gst, GstVideo  # noqa: E402

Picture = npt.NDArray[np.uint8]
WIDTH, HEIGHT = 3, 2
STRIDE = (3 * WIDTH + 3) // 4 * 4  # GStreamer expects rows of a multiple of 4 bytes.


def make_pool() -> Gst.BufferPool:
    """Return a pool. Its buffers come back, so the GPU can read them where they lie."""
    pool = Gst.BufferPool.new()
    config = pool.get_config()
    Gst.BufferPool.config_set_params(config, None, HEIGHT * STRIDE, 0, 0)
    pool.set_config(config)
    pool.set_active(True)
    return pool


def to_buffer(pool: Gst.BufferPool, rgb: Picture) -> Gst.Buffer:
    """Copy a picture into one of the pool's buffers."""
    _, buffer = pool.acquire_buffer(None)
    buffer.fill(0, np.pad(rgb.reshape(HEIGHT, -1), [(0, 0), (0, STRIDE - 3 * WIDTH)]).tobytes())
    return buffer


def to_array(sample: Gst.Sample) -> Picture:
    """Copy a gray frame, whose rows are a stride apart."""
    buffer = sample.get_buffer()
    layout = GstVideo.buffer_get_video_meta(buffer) or GstVideo.VideoInfo.new_from_caps(
        sample.get_caps()
    )
    mapped, info = buffer.map(Gst.MapFlags.READ)  # extract_dup would crash on a failed frame.
    if not mapped:
        raise RuntimeError("The GPU work for this frame failed")
    pixels = bytes(info.data)
    buffer.unmap(info)
    return np.ndarray((HEIGHT, WIDTH), np.uint8, pixels, layout.offset[0], (layout.stride[0], 1))


def process(pipeline: Gst.Pipeline, buffer: Gst.Buffer) -> Picture:
    """Send one picture through, or raise the pipeline's error."""
    pipeline.get_by_name("source").emit("push-buffer", buffer)
    # No frame comes after an error, so never wait for one without looking at the bus.
    sample = None
    while sample is None:
        if message := pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR):
            raise RuntimeError(message.parse_error()[0].message)
        sample = pipeline.get_by_name("sink").emit("try-pull-sample", 100 * Gst.MSECOND)
    return to_array(sample)


def main(backend: str = "auto") -> int:
    """Print one picture's gray levels under two sets of weights."""
    Gst.init(None)
    pipeline = Gst.parse_launch(
        f"appsrc name=source caps=video/x-raw,format=RGB,width={WIDTH},height={HEIGHT} "
        f"! cudagray name=gray backend={backend} ! cudavflip backend={backend} "
        "! appsink name=sink sync=false"
    )
    rgb = np.zeros((HEIGHT, WIDTH, 3), dtype=np.uint8)
    rgb[0] = [(255, 0, 0), (0, 255, 0), (0, 0, 255)]

    pool = make_pool()
    pipeline.set_state(Gst.State.PLAYING)
    try:
        for matrix in ("bt601", "bt709"):
            Gst.util_set_object_arg(pipeline.get_by_name("gray"), "matrix", matrix)
            print(matrix, process(pipeline, to_buffer(pool, rgb)).tolist())
    except RuntimeError as error:
        print(error, file=sys.stderr)
        return 1
    finally:
        pipeline.set_state(Gst.State.NULL)
        pool.set_active(False)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:2]))
