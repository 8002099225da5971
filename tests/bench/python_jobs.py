"""Time whole jobs from Python beside their peers: short clips, many streams, and tensors back in.

    python_jobs.py cuda|cpu

This needs the plugin on GST_PLUGIN_PATH, the package on PYTHONPATH and ffmpeg. On a GPU it needs
PyTorch, and the peer for clips is PyNvVideoCodec. On the CPU that peer is OpenCV.
"""

import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from ctypes import CDLL, byref, c_int, c_size_t, c_void_p
from typing import Any

import numpy as np

import cudafilters
from cudafilters._arguments import Backend
from cudafilters._bin import Bin
from cudafilters._dlpack import Borrowed
from cudafilters._native import gst

CLIPS, FRAMES, SIZE = 50, 16, (640, 360)
STREAMS, STREAM_FRAMES = 32, 400
PUSHES = 2000
RUNS = 3

Stamp = tuple[float, float]  # Seconds on the clock, and the CPU's.
Job = Callable[[], Stamp]  # It gives the cost of one item.


def make_video(path: str, frames: int, seed: int) -> str:
    """Return 1080p H.264 of about 8 Mbit/s, as a phone's is."""
    picture = f"testsrc2=size=1920x1080:rate=30,noise=alls=6:allf=t:all_seed={seed}"
    options = f"-frames {frames} -c:v libx264 -preset veryfast -pix_fmt yuv420p"
    options += " -b:v 8M -maxrate 8M -bufsize 2M"
    command = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", picture, *options.split(), path]
    subprocess.run(command, check=True)
    return path


def now() -> Stamp:
    return time.perf_counter(), time.process_time()


def cost_between(start: Stamp, end: Stamp, items: int) -> Stamp:
    return (end[0] - start[0]) / items, (end[1] - start[1]) / items


def whole(job: Callable[[], int]) -> Job:
    """Time a job that says how many items it did."""

    def run() -> Stamp:
        start = now()
        items = job()
        return cost_between(start, now(), items)

    return run


def steady(job: Callable[[], list[Stamp]]) -> Job:
    """Time the middle half of a job that says when it did each item."""

    def run() -> Stamp:
        stamps = sorted(job())
        first, last = len(stamps) // 4, 3 * len(stamps) // 4
        return cost_between(stamps[first], stamps[last], last - first)

    return run


def timed(jobs: dict[str, Job]) -> dict[str, Stamp]:
    runs: dict[str, list[Stamp]] = {name: [] for name in jobs}
    for _ in range(RUNS):  # In turns, so that a host's slow spell falls on all.
        for name, job in jobs.items():
            runs[name].append(job())
    return {
        name: (statistics.median(run[0] for run in own), statistics.median(run[1] for run in own))
        for name, own in runs.items()
    }


def report(title: str, jobs: dict[str, Job]) -> None:
    times = timed(jobs)
    print(f"\n{title}\n\n| | ms | A second | Cores | Time over ours |\n|---|--:|--:|--:|--:|")
    ours = next(iter(times.values()))[0]
    for name, (wall, cpu) in times.items():
        print(
            f"| {name} | {1e3 * wall:.3g} | {1 / wall:,.0f} | {cpu / wall:.1f} |",
            f"{wall / ours:.2f} |",
        )


def our_clips(paths: list[str], backend: Backend) -> int:
    for path in paths:
        video = cudafilters.open(path, size=SIZE, backend=backend)
        assert len(list(video.frames(count=FRAMES))) == FRAMES
    return len(paths)


def opencv_clips(paths: list[str]) -> int:
    import cv2

    for path in paths:
        capture = cv2.VideoCapture(path)
        frames = [
            cv2.cvtColor(
                cv2.resize(capture.read()[1], SIZE, interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2RGB
            )
            for _ in range(FRAMES)
        ]
        assert frames[-1].shape == (SIZE[1], SIZE[0], 3)
        capture.release()
    return len(paths)


def nvidia_clips(paths: list[str]) -> Callable[[], int]:
    import PyNvVideoCodec as nvc
    import torch

    decoder = nvc.SimpleDecoder(paths[0], output_color_type=nvc.OutputColorType.RGBP)

    def load() -> int:
        for path in paths:
            decoder.reconfigure_decoder(path)
            frames = torch.stack(list(map(torch.from_dlpack, decoder.get_batch_frames(FRAMES))))
            torch.nn.functional.interpolate(
                frames.half(), SIZE[::-1], mode="bilinear", antialias=True
            )
        torch.cuda.synchronize()
        return len(paths)

    return load


def our_streams(path: str) -> list[Stamp]:
    import torch

    stamps: list[Stamp] = []
    free = torch.cuda.mem_get_info()[0]
    for batch in cudafilters.batches([path] * STREAMS, size=(640, 640), dtype="float16"):
        assert not batch.errors
        stamps += [now()] * len([torch.from_dlpack(frame) for frame in batch.frames])
        if len(stamps) == STREAMS * STREAM_FRAMES // 2:
            used = free - torch.cuda.mem_get_info()[0]
            print(f"{used / STREAMS / 2**20:.0f} MiB of the GPU's memory a stream")
    return stamps


def decoding_alone(path: str) -> list[Stamp]:
    import PyNvVideoCodec as nvc
    import torch

    stamps: list[Stamp] = []
    all_have_started = threading.Barrier(STREAMS)

    def decode() -> None:
        stream = torch.cuda.Stream()  # Which also makes the primary context this thread's.
        decoder = nvc.CreateDecoder(cudastream=stream.cuda_stream, usedevicememory=True)
        for number, packet in enumerate(nvc.CreateDemuxer(path)):
            stamps.extend([now()] * len(decoder.Decode(packet)))
            if number == 0:
                all_have_started.wait()

    threads = [threading.Thread(target=decode) for _ in range(STREAMS)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return stamps


def pushes(line: str, push: Callable[[Any], None], count: int) -> int:
    """Into a filter whose frames stay where it has made them."""
    pipeline = Bin(f"{line} ! cudainvert name=filter ! cudatensorsink drop=true wait-on-eos=false")
    source = pipeline.element("source")
    pipeline.play()
    for _ in range(count):
        push(source)
    gst().gst_app_src_end_of_stream(source)
    pipeline.bus.wait_for_end(60)
    stats = pipeline.stats("filter")
    pipeline.stop()
    assert stats["frames"] == count, pipeline.bus.error
    print(f"{line.split()[0]}: {stats['bytes-uploaded']} bytes uploaded")
    return count


def report_pushes(tensor: Any, to_host: Callable[[Any], Any]) -> None:  # noqa: ANN401
    core, app = CDLL("libgstreamer-1.0.so.0"), CDLL("libgstapp-1.0.so.0")
    core.gst_buffer_new_memdup.restype = c_void_p

    def directly(source: object) -> None:
        borrowed = Borrowed(tensor)
        gst().g_signal_emit_by_name(
            source, b"push-tensor", byref(borrowed.tensor), None, None, byref(c_int())
        )

    def through_the_host(source: object) -> None:
        pixels = to_host(tensor)
        buffer = core.gst_buffer_new_memdup(pixels.ctypes, c_size_t(pixels.nbytes))
        app.gst_app_src_push_buffer(source, c_void_p(buffer))

    caps = "video/x-raw,format=RGB,width=1920,height=1080"
    stock = f"appsrc name=source block=true max-bytes=25000000 caps={caps}"
    report(
        "A 1080p RGB tensor through a filter",
        {
            "cudatensorsrc": whole(lambda: pushes("cudatensorsrc name=source", directly, PUSHES)),
            "appsrc, from the host": whole(lambda: pushes(stock, through_the_host, PUSHES // 4)),
        },
    )


def main(backend: Backend) -> None:
    noise = np.random.default_rng(1).integers(0, 256, (1080, 1920, 3), np.uint8)
    with tempfile.TemporaryDirectory() as folder:
        made = [make_video(f"{folder}/{seed}.mp4", 60, seed) for seed in range(5)]
        paths = made * (CLIPS // len(made))
        clips = {"cudafilters.open": whole(lambda: our_clips(paths, backend))}
        title = f"A clip's first {FRAMES} frames, from 1080p H.264 to 640x360 RGB"
        if backend == "cpu":
            report(title, clips | {"OpenCV": whole(lambda: opencv_clips(paths))})
            report_pushes(noise, lambda pixels: pixels)
            return

        import torch

        print(torch.cuda.get_device_name())
        report_pushes(torch.from_numpy(noise).cuda(), lambda pixels: pixels.cpu().numpy())
        report(title, clips | {"PyNvVideoCodec, with one decoder": whole(nvidia_clips(paths))})
        long = make_video(f"{folder}/long.mp4", STREAM_FRAMES, 0)
        report(
            f"A frame of {STREAMS} streams, from 1080p H.264 to 640x640 float16",
            {
                "cudafilters.batches": steady(lambda: our_streams(long)),
                "PyNvVideoCodec, decoding alone": steady(lambda: decoding_alone(long)),
            },
        )


if __name__ == "__main__":
    if sys.argv[1:] not in (["cuda"], ["cpu"]):
        sys.exit(__doc__)
    main("cpu" if sys.argv[1] == "cpu" else "cuda")
