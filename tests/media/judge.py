"""FFmpeg makes the inputs of the tests of whole jobs, and says what is in their outputs."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

COMMAND = os.environ.get("CUDAFILTERS_COMMAND", "cudafilters")
SOUND_RATE = 8000
# Each frame differs from the last, and no two corners are alike.
PICTURE = "testsrc2=size=160x96:rate=25"
# It never repeats, so a shift in time shows.
SOUND = "anoisesrc=color=pink:seed=1:sample_rate=48000:amplitude=0.5"
# Names of clips, and the arguments that make them.
STATE_THEIR_SIZE = {
    "in.mp4": ["-movflags", "faststart"],
    "fragments.mp4": ["-movflags", "frag_keyframe+empty_moov", "-g", 10],
    "in.mkv": [],
    "in.avi": [],
}


def ffmpeg(*arguments):
    command = ["ffmpeg", "-v", "error", "-nostdin", "-y", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def probe(file, *arguments):
    command = ["ffprobe", "-v", "quiet", "-of", "json", *arguments, f"file:{file}"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def streams(file, kind=None):
    found = probe(file, "-show_streams")["streams"]
    return [stream for stream in found if kind in (None, stream["codec_type"])]


def video(file):
    return streams(file, "video")[0]


def tags(file):
    found = probe(file, "-show_format")["format"].get("tags", {})
    return {name.lower(): value for name, value in found.items()}


def frame_times(file, stream="v:0"):
    entry = "best_effort_timestamp_time"
    frames = probe(file, "-select_streams", stream, "-show_entries", f"frame={entry}")["frames"]
    return np.array([float(frame.get(entry, "nan")) for frame in frames])


def pixels(file, pixel_format="rgb24", filters="null", stream="v:0"):
    """Upright, as frames, rows, columns and channels."""
    codec = {"gray": "pgm", "gray16be": "pgm", "rgba": "pam", "rgba64be": "pam"}
    arguments = ["-i", f"file:{file}", "-map", f"0:{stream}", "-fps_mode", "passthrough"]
    arguments += ["-sws_flags", "bicubic+accurate_rnd+full_chroma_int+full_chroma_inp"]
    arguments += ["-vf", filters, "-pix_fmt", pixel_format]
    first = ffmpeg(
        *arguments, "-frames", 1, "-c:v", codec.get(pixel_format, "ppm"), "-f", "rawvideo", "-"
    )
    width, height = [int(word) for word in first[:40].split()[1:5] if word.isdigit()][:2]
    sample = ">u2" if pixel_format.endswith("be") else "u1"
    channels = 1 if "gray" in pixel_format else 4 if "rgba" in pixel_format else 3
    samples = np.frombuffer(ffmpeg(*arguments, "-f", "rawvideo", "-"), sample)
    return samples.reshape(-1, height, width, channels).astype(int)


def luma(file, filters="null", stream="v:0"):
    return pixels(file, "gray", filters, stream)


def psnr(one, other):
    """Of the worst frame."""
    errors = ((one - other) ** 2).reshape(len(one), -1).mean(axis=1)
    return 10 * np.log10(255**2 / max(errors.max(), 1e-10))


def sound(file, index=0):
    """Its samples, from the time of the first frame of the video on."""
    start = frame_times(file)[0]
    resample = (
        f"asetpts=PTS-{start}/TB,aresample={SOUND_RATE}:async=1:min_hard_comp=0.01:first_pts=0"
    )
    arguments = ["-copyts", "-i", f"file:{file}", "-map", f"0:a:{index}", "-af", resample]
    return np.frombuffer(ffmpeg(*arguments, "-ac", 1, "-f", "f32le", "-"), "<f4")


def lag(original, copy):
    """By how many seconds the copy is late, and how alike the two then are, from 0 to 1."""
    size = len(original) + len(copy)
    match = np.fft.irfft(np.fft.rfft(copy, size) * np.conj(np.fft.rfft(original, size)), size)
    best = int(match.argmax())
    shift = best if best < len(copy) else best - size
    one, other = original[max(-shift, 0) :], copy[max(shift, 0) :]
    shared = min(len(one), len(other))
    return shift / SOUND_RATE, float(np.corrcoef(one[:shared], other[:shared])[0, 1])


def subtitles(file, index=0):
    """Each one's start, end and text."""

    def seconds(clock):
        hours, minutes, rest = clock.replace(",", ".").split(":")
        return round(3600 * int(hours) + 60 * int(minutes) + float(rest), 2)

    text = ffmpeg(
        "-copyts", "-i", f"file:{file}", "-map", f"0:s:{index}", "-c:s", "text", "-f", "srt", "-"
    )
    blocks = [
        block.split("\n", 2)
        for block in text.decode().replace("\r", "").strip().split("\n\n")
        if block
    ]
    return [(*map(seconds, block[1].split(" --> ")), block[2]) for block in blocks]


class Job(unittest.TestCase):
    """Each test runs in an empty folder."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    def clip(self, name, *arguments, seconds=1, picture=PICTURE, sounds=()):
        """With a sound of each of those lengths."""
        inputs = ["-f", "lavfi", "-t", seconds, "-i", picture]
        for seed, length in enumerate(sounds):
            inputs += [
                "-f",
                "lavfi",
                "-t",
                length,
                "-i",
                SOUND.replace("seed=1", f"seed={seed + 1}"),
            ]
        maps = [word for index in range(1 + len(sounds)) for word in ("-map", index)]
        ffmpeg(*inputs, *maps, *arguments, f"file:{name}")
        return name

    def picture(self, name, *arguments, picture="testsrc2=size=64x48"):
        ffmpeg("-f", "lavfi", "-i", picture, *arguments, "-frames", 1, "-update", 1, f"file:{name}")
        return name

    def attempt(self, *arguments, **options):
        command = [COMMAND, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=60, **options)

    def convert(self, *arguments, **options):
        """It must succeed, with no warning. Returns its last line."""
        result = self.attempt(*arguments, **options)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def refused(self, words, *arguments, status=1, **options):
        """It must fail, with one line that has those words."""
        result = self.attempt(*arguments, **options)
        self.assertEqual((result.returncode, result.stderr.count("\n")), (status, 1), result.stderr)
        self.assertIn(words, result.stderr)
        return result.stderr

    def files(self, folder="."):
        found = Path(folder).rglob("*")
        return sorted(str(path.relative_to(folder)) for path in found if not path.is_dir())

    def assert_same_frames(self, original, copy, filters="null", least_psnr=36):
        even = f"{filters},format=gray,crop=iw-mod(iw\\,2):ih-mod(ih\\,2):0:0"
        expected, found = luma(original, even), luma(copy)
        self.assertEqual(found.shape, expected.shape)
        self.assertGreater(psnr(expected, found), least_psnr)

    def assert_same_times(self, original, copy):
        expected, found = frame_times(original), frame_times(copy)
        self.assertEqual(len(found), len(expected))
        stated = ~np.isnan(expected)
        np.testing.assert_allclose(found[stated], (expected - expected[0])[stated], atol=0.001)

    def assert_in_step(self, original, copy, index=0, start=0):
        late, likeness = lag(
            sound(original, index)[round(start * SOUND_RATE) :], sound(copy, index)
        )
        self.assertLess(abs(late), 0.01)
        self.assertGreater(likeness, 0.85)
