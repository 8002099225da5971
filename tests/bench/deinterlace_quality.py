"""Score cudavideodeinterlace beside FFmpeg's bwdif, on your own progressive clips and photos.

The first frames of each clip are interlaced, and both filters' frames are compared with the
originals, by luma PSNR. A photo becomes a slow pan. Each is also scored after the vertical low-pass
of an interlaced camera. The exit status is 1 if ours is behind on average, or anywhere by over
0.5 dB. This needs NumPy, `ffmpeg`, and the plugin on GST_PLUGIN_PATH.
"""

import argparse
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Frames = NDArray[np.uint8]  # By time, row and column.
Levels = NDArray[np.float64]

MOST_BEHIND_DB = 0.5
PAN_WIDTH, PAN_HEIGHT = 480, 320
PAN_ACROSS, PAN_DOWN = 0.5, 0.25  # Pixels a field.


def output_of(command: list[str], data: bytes = b"") -> bytes:
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def rounded(levels: Levels) -> Frames:
    return np.clip(np.rint(levels), 0, 255).astype(np.uint8)


def decode(path: Path, count: int) -> Frames:
    """The luma of the first frames, cut to rows that GStreamer does not pad."""
    options = f"-an -vf format=yuv420p,extractplanes=y -frames:v {count} -fps_mode passthrough"
    command = ["ffmpeg", "-v", "error", "-i", str(path), *options.split()]
    header, body = output_of([*command, "-f", "yuv4mpegpipe", "-"]).split(b"\n", 1)
    width, height = (int(word[1:]) for word in header.split()[1:3])
    marker = len(b"FRAME\n")
    frames = np.frombuffer(body, np.uint8).reshape(-1, marker + width * height)[:, marker:]
    return frames.reshape(-1, height, width)[:, : height & ~1, : width & ~3]


def shifted_rows(picture: Levels, count: int, shift: float) -> Levels:
    """So many rows about the middle, by Lanczos. The picture is mirrored beyond its edges."""
    size = len(picture)
    places = np.arange(count) + (size // 2 - count // 2 + shift)
    taps = np.floor(places).astype(int)[:, None] + np.arange(-2, 4)
    distances = taps - places[:, None]
    weights = np.sinc(distances) * np.sinc(distances / 3)
    weights /= weights.sum(axis=1, keepdims=True)
    taps %= 2 * size
    rows = picture[np.minimum(taps, 2 * size - 1 - taps)]
    return np.asarray(np.einsum("rt,rtc->rc", weights, rows))


def pan(photo: Levels, count: int) -> Frames:
    frames = []
    for time in range(-count // 2, count // 2):
        rows = shifted_rows(photo, PAN_HEIGHT, PAN_DOWN * time)
        frames.append(shifted_rows(rows.T, PAN_WIDTH, PAN_ACROSS * time).T)
    return rounded(np.stack(frames))


def original(path: Path, count: int) -> Frames:
    frames = decode(path, count)
    if len(frames) == 1:
        frames = pan(frames[0].astype(np.float64), count)
    return frames[: len(frames) & ~1]


def low_passed(frames: Frames) -> Frames:
    rows = np.pad(frames, ((0, 0), (1, 1), (0, 0)), "edge").astype(np.float64)
    return rounded(np.asarray((rows[:, :-2] + 2 * rows[:, 1:-1] + rows[:, 2:]) / 4))


def bwdif(width: int, height: int) -> str:
    return (
        f"ffmpeg -v error -f rawvideo -pix_fmt gray -s {width}x{height} -i -"
        " -vf bwdif=mode=send_field:parity=tff -fps_mode passthrough -f rawvideo -"
    )


def ours(width: int, height: int) -> str:
    return (
        f"gst-launch-1.0 -q fdsrc ! rawvideoparse format=gray8 width={width} height={height}"
        " interlaced=true top-field-first=true ! cudavideodeinterlace ! fdsink sync=false"
    )


def psnr(command_for: Callable[[int, int], str], truth: Frames) -> float:
    _, height, width = truth.shape
    interlaced = truth[0::2].copy()
    interlaced[:, 1::2] = truth[1::2, 1::2]
    frames = output_of(command_for(width, height).split(), interlaced.tobytes())
    error = np.frombuffer(frames, np.uint8).reshape(truth.shape).astype(np.float32) - truth
    return float(10 * np.log10(255**2 / max(float(np.mean(error * error)), 1e-5)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--fields", type=int, default=32, help="how many of each to score")
    arguments = parser.parse_args()

    leads = []
    print("| Clip | bwdif | Ours | Lead | Low-passed: bwdif | Ours | Lead |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for path in arguments.files:
        sharp = original(path, arguments.fields)
        cells = [path.name]
        for truth in (sharp, low_passed(sharp)):
            theirs, own = psnr(bwdif, truth), psnr(ours, truth)
            leads.append(own - theirs)
            cells += [f"{theirs:.2f}", f"{own:.2f}", f"{own - theirs:+.2f}"]
        print(f"| {' | '.join(cells)} |", flush=True)
    mean, least = statistics.mean(leads), min(leads)
    print(f"\nLead in dB: mean {mean:+.2f}, least {least:+.2f}.")
    return int(mean < 0 or least < -MOST_BEHIND_DB)


if __name__ == "__main__":
    sys.exit(main())
