"""Times the cudafilters command beside its decoder and encoder alone, and beside FFmpeg.

whole_jobs.py COMMAND [BACKEND...]
"""

import os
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
ALONE = "decoder and encoder alone"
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


def race(commands: dict[str, list[str]], rounds: int) -> dict[str, tuple[float, float]]:
    """Each one's median run. They take turns."""
    runs = [{name: run(line) for name, line in commands.items()} for _ in range(rounds)]
    return {name: sorted(each[name] for each in runs)[rounds // 2] for name in commands}


def time_a_clip(ours: dict[str, list[str]]) -> None:
    # It has no colour to begin with, so that every encoder here has the same work.
    picture = "testsrc2=size=1920x1080:rate=30,noise=c0s=6:c0f=t,lutyuv=u=128:v=128"
    inputs = ["-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", "sine"]
    run([*FFMPEG, *inputs, "-t", str(SECONDS), *X264, "-crf", "23", "clip.mp4"])
    run([*FFMPEG, "-stream_loop", "9", "-i", "clip.mp4", "-c", "copy", "long.mp4"])
    theirs = ["-vf", "lutyuv=u=128:v=128,vflip", *X264, "-c:a", "copy", "-movflags", "faststart"]
    for clip, length in (("clip.mp4", SECONDS), ("long.mp4", 10 * SECONDS)):
        commands = {
            ALONE: [*FFMPEG, "-i", clip, "-an", *X264, "-f", "null", "-"],
            "ffmpeg": [*FFMPEG, "-i", clip, *theirs, "theirs.mp4"],
            **{name: [*line, clip, "ours.mp4", *JOB] for name, line in ours.items()},
        }
        results = race(commands, ROUNDS if length == SECONDS else 1)
        for name, (seconds, mebibytes) in results.items():
            ratio = seconds / results[ALONE][0]
            print(
                f"{length} s of 1080p, {name}: {seconds:.2f} s, {ratio:.2f}x, {mebibytes:.0f} MiB"
            )


def time_a_folder(ours: dict[str, list[str]]) -> None:
    for folder in ("photos", "theirs"):
        Path(folder).mkdir()
    source = ["-f", "lavfi", "-i", "testsrc2=size=640x480", "-frames", str(PHOTOS)]
    run([*FFMPEG, *source, "-q", "3", "photos/%d.jpg"])
    alone = [
        *FFMPEG,
        "-threads",
        "1",
        "-i",
        "photos/%d.jpg",
        "-threads",
        "1",
        "-q",
        "3",
        "theirs/%d.jpg",
    ]
    commands = {ALONE: alone}
    for name, line in ours.items():
        commands[f"{name}, one at a time"] = [*line, "--jobs", "1", "photos", "out", *JOB]
        commands[name] = [*line, "photos", "out", *JOB]
    for name, (taken, _) in race(commands, ROUNDS).items():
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
