"""Time a 4K NV12 camera's way to a 640x360 RGBP tensor on the GPU, with PyTorch.

The peer is `videoconvertscale ! appsink`, NumPy and `.cuda()`, all at their defaults. Its default
scaling skips most of the picture, so it is also timed with a filter like ours. This needs the
plugin on GST_PLUGIN_PATH, and the package on PYTHONPATH.
"""

import ctypes
import statistics
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from ctypes import byref, c_size_t, c_uint, c_void_p
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import torch

import cudafilters
from cudafilters._bin import Bin
from cudafilters._native import CLOCK_TIME_NONE, Reference, gst

WIDTH, HEIGHT = 3840, 2160
RING = 8
RUNS = 5
SHAPE = (3, 360, 640)
CAMERA = f"appsrc name=camera caps=video/x-raw,format=NV12,width={WIDTH},height={HEIGHT}"
MODEL_CAPS = f"video/x-raw,format=RGBP,width={SHAPE[2]},height={SHAPE[1]}"
MAP_READ, MAP_WRITE = 1, 2

Tensors = Generator[Any, None, None]

core = ctypes.CDLL("libgstreamer-1.0.so.0")
core.gst_buffer_pool_new.restype = core.gst_buffer_pool_get_config.restype = c_void_p
app = ctypes.CDLL("libgstapp-1.0.so.0")


class MapInfo(ctypes.Structure):
    _fields_ = [
        ("memory", c_void_p),
        ("flags", c_uint),
        ("data", ctypes.POINTER(ctypes.c_uint8)),
        ("size", c_size_t),
        ("rest", c_void_p * 9),
    ]


@contextmanager
def mapped(buffer: c_void_p, flags: int) -> Iterator[Any]:
    info = MapInfo()
    if not core.gst_buffer_map(buffer, byref(info), flags):
        raise RuntimeError("A frame cannot be mapped")
    try:
        yield np.ctypeslib.as_array(info.data, (info.size,))
    finally:
        core.gst_buffer_unmap(buffer, byref(info))


@contextmanager
def camera(source: Reference) -> Iterator[None]:
    """Feed the appsrc from a pageable ring of noise, which is mapped for writing on each turn."""
    size = WIDTH * HEIGHT * 3 // 2
    pool = Reference(core.gst_buffer_pool_new(), gst().gst_object_unref)
    config = c_void_p(core.gst_buffer_pool_get_config(pool))
    core.gst_buffer_pool_config_set_params(config, None, size, RING, RING)
    core.gst_buffer_pool_set_config(pool, config)
    core.gst_buffer_pool_set_active(pool, True)

    def capture() -> None:
        random, filled, buffer = np.random.default_rng(1), set(), c_void_p()
        while core.gst_buffer_pool_acquire_buffer(pool, byref(buffer), None) == 0:
            with mapped(buffer, MAP_WRITE) as pixels:
                if buffer.value not in filled:
                    filled.add(buffer.value)
                    pixels[:] = random.integers(16, 236, size, dtype=np.uint8)
            app.gst_app_src_push_buffer(source, buffer)

    thread = threading.Thread(target=capture)
    thread.start()
    try:
        yield
    finally:
        core.gst_buffer_pool_set_active(pool, False)
        thread.join()


def ours(backend: Any = "cuda") -> Tensors:  # noqa: ANN401
    pipeline = cudafilters.Pipeline(
        f"{CAMERA} ! cudavideoconvert name=convert backend={backend} ! {MODEL_CAPS}",
        backend=backend,
    )
    try:
        with camera(pipeline._bin.element("camera")):
            for frame in pipeline:
                yield torch.from_dlpack(frame)
    finally:
        convert, sink = pipeline.stats("convert"), pipeline.stats()
        downloaded = convert["bytes-downloaded"] + sink["bytes-downloaded"]
        print(f"{backend}: {sink['frames']} frames, {downloaded} bytes downloaded")


def stock(settings: str = "") -> Tensors:
    pipeline = Bin(f"{CAMERA} ! videoconvertscale {settings} ! {MODEL_CAPS} ! appsink name=sink")
    sink = pipeline.element("sink")
    pipeline.play()
    try:
        with camera(pipeline.element("camera")):
            while address := gst().gst_app_sink_try_pull_sample(sink, CLOCK_TIME_NONE):
                sample = Reference(address, gst().gst_mini_object_unref)
                with mapped(c_void_p(gst().gst_sample_get_buffer(sample)), MAP_READ) as pixels:
                    tensor = torch.from_numpy(pixels.reshape(SHAPE)).cuda()
                yield tensor
    finally:
        pipeline.stop()


class Timing(NamedTuple):
    """Microseconds a frame."""

    wall: float
    cpu: float


def measure(make: Callable[[], Tensors], frames: int) -> Timing:
    runs = []
    with closing(make()) as tensors:
        for _ in range(1 + RUNS):
            wall, cpu = time.perf_counter(), time.process_time()
            for tensor in islice(tensors, frames):
                assert tensor.is_cuda and tensor.shape == SHAPE
            torch.cuda.synchronize()
            runs.append((time.perf_counter() - wall, time.process_time() - cpu))
    return Timing(*(1e6 * statistics.median(each) / frames for each in zip(*runs[1:], strict=True)))


def main() -> None:
    with closing(ours()) as on_gpu, closing(ours("cpu")) as on_cpu:
        if not torch.equal(next(on_gpu).cpu(), next(on_cpu)):
            sys.exit("The GPU's tensor is not the CPU backend's")

    timings = {
        "cudavideoconvert ! cudatensorsink": measure(ours, 1000),
        "videoconvertscale ! appsink, .cuda()": measure(stock, 50),
        "The same, cubic as ours is": measure(lambda: stock("method=catrom"), 10),
        "The same, cubic on all cores": measure(lambda: stock("method=catrom n-threads=0"), 20),
    }
    print(f"{torch.cuda.get_device_name()}, microseconds a frame\n")
    print("| Pipeline | Time | CPU time | Time over ours |\n|---|--:|--:|--:|")
    for name, timing in timings.items():
        ratio = timing.wall / next(iter(timings.values())).wall
        print(f"| {name} | {timing.wall:,.0f} | {timing.cpu:,.0f} | {ratio:.1f} |")


if __name__ == "__main__":
    main()
