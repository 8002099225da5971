"""Times the cudafilters command beside its decoder and encoder alone, and beside FFmpeg.

whole_jobs.py COMMAND [BACKEND...]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 3
SECONDS = 20
PHOTOS = 200
FFMPEG = ["ffmpeg", "-v", "error", "-nostdin", "-y"]
X264 = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "19"]
JOB = ["cudagray", "!", "cudavflip"]


def run(command: list[str]) -> tuple[float, float]:
    """Seconds, and the most MiB that were resident."""
    start = time.perf_counter()
    process = subprocess.Popen(command)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def race(commands: dict[str, list[str]]) -> dict[str, float]:
    """Median seconds. They take turns, after one round that warms the caches."""
    rounds = [{name: run(line)[0] for name, line in commands.items()} for _ in range(1 + ROUNDS)]
    return {name: statistics.median(each[name] for each in rounds[1:]) for name in commands}


def time_a_clip(ours: dict[str, list[str]]) -> None:
    # It has no colour to begin with, so that every encoder here has the same work.
    picture = "testsrc2=size=1920x1080:rate=30,noise=c0s=6:c0f=t,lutyuv=u=128:v=128"
    inputs = ["-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", "sine"]
    run([*FFMPEG, *inputs, "-t", str(SECONDS), *X264, "-crf", "23", "clip.mp4"])
    run([*FFMPEG, "-stream_loop", "9", "-i", "clip.mp4", "-c", "copy", "long.mp4"])
    theirs = ["-vf", "lutyuv=u=128:v=128,vflip", *X264, "-c:a", "copy", "-movflags", "faststart"]
    seconds = race(
        {
            "decoder and encoder alone": [*FFMPEG, "-i", "clip.mp4", "-an", *X264, "-f", "null", "-"],
            "ffmpeg": [*FFMPEG, "-i", "clip.mp4", *theirs, "theirs.mp4"],
            **{name: [*line, "clip.mp4", "ours.mp4", *JOB] for name, line in ours.items()},
        }
    )
    for name, taken in seconds.items():
        ratio = taken / seconds["decoder and encoder alone"]
        print(f"{SECONDS} s of 1080p, gray and flipped, {name}: {taken:.2f} s, {ratio:.2f}x")
    for name, line in ours.items():
        short, long = (run([*line, clip, "ours.mp4", *JOB]) for clip in ("clip.mp4", "long.mp4"))
        print(f"{name}: {short[1]:.0f} MiB, and for ten times the length {long[1]:.0f} MiB in {long[0]:.1f} s")


def time_a_folder(ours: dict[str, list[str]]) -> None:
    for folder in ("photos", "theirs"):
        Path(folder).mkdir()
    source = ["-f", "lavfi", "-i", "testsrc2=size=640x480", "-frames", str(PHOTOS)]
    run([*FFMPEG, *source, "-q", "3", "photos/%d.jpg"])
    alone = [*FFMPEG, "-threads", "1", "-i", "photos/%d.jpg", "-threads", "1", "-q", "3", "theirs/%d.jpg"]
    commands = {"decoder and encoder alone": alone}
    for name, line in ours.items():
        commands[f"{name}, one at a time"] = [*line, "--jobs", "1", "photos", "out", *JOB]
        commands[name] = [*line, "photos", "out", *JOB]
    for name, taken in race(commands).items():
        print(f"{PHOTOS} JPEGs of 640x480, {name}: {1000 * taken / PHOTOS:.1f} ms a file")


def main() -> None:
    command = str(Path(sys.argv[1]).resolve())
    ours = {
        f"cudafilters on {backend}": [command, "--quiet", "--overwrite", "--backend", backend]
        for backend in sys.argv[2:] or ["cpu"]
    }
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        time_a_clip(ours)
        time_a_folder(ours)


if __name__ == "__main__":
    main()
