"""The command's words, its folders, and what it does with bad input."""

import os
import pty
import resource
import signal
import struct
import subprocess
import time
import unittest
import zlib
from pathlib import Path

import numpy as np
from judge import COMMAND, STATE_THEIR_SIZE, Job, ffmpeg, frame_times, luma, pixels, video

NOISE = "nullsrc=size=160x96:rate=25,geq=random(1)*255:128:128"


def limit_files_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


class BadInput(Job):
    def assert_refused(self, name, words):
        before = self.files()
        for output in ("out.mp4", "out.png"):
            self.assertIn(name, self.refused(words, name, output))
        self.assertEqual(self.files(), before)

    def test_what_has_no_video(self):
        Path("empty.mp4").touch()
        ffmpeg("-f", "lavfi", "-t", 1, "-i", "sine", "sound.mp4")
        parts = ["-i", "sound.mp4", "-i", self.picture("cover.png"), "-map", 0, "-map", 1]
        ffmpeg(*parts, "-c", "copy", "-disposition:v", "attached_pic", "song.mp4")
        for name in ("notes.txt", "notes.mp4", "notes.jpg", "notes.png"):
            Path(name).write_text("These are only words.\n" * 500)
        os.mkfifo("pipe.mp4")
        for name, words in {
            "missing.mp4": "No such file",
            "empty.mp4": "is empty",
            "sound.mp4": "has no video",
            "song.mp4": "has no video",
            "notes.txt": "has no video",
            "notes.mp4": "no picture or video",
            "notes.jpg": "no picture",
            "notes.png": "damaged",
            "pipe.mp4": "neither a file nor a camera",
        }.items():
            with self.subTest(name):
                self.assert_refused(name, words)

    def test_a_playlist_under_any_name(self):
        self.clip("list.m3u8")
        self.clip("list.mpd")
        Path("list.ffconcat").write_text("ffconcat version 1.0\nfile list0.ts\n")
        for name in ("list.m3u8", "list.mpd", "list.ffconcat"):
            with self.subTest(name):
                self.assert_refused(name, "is a playlist")
                Path("disguised.mp4").write_bytes(Path(name).read_bytes())
                self.assert_refused("disguised.mp4", "no picture or video")

    def test_a_cut_video_gives_its_frames_and_then_an_error(self):
        for name, arguments in STATE_THEIR_SIZE.items():
            for seconds in (0.4, 3):
                with self.subTest(name, seconds=seconds):
                    data = Path(
                        self.clip(name, *arguments, seconds=seconds, picture=NOISE)
                    ).read_bytes()
                    Path(name).write_bytes(data[: len(data) * 2 // 3])
                    Path("out.mp4").write_text("An older file")
                    result = self.attempt("--overwrite", name, "out.mp4")
                    self.assertEqual(result.returncode, 1)
                    self.assertIn(
                        f"{name} is cut short; what was written is in out.partial.mp4",
                        result.stderr,
                    )
                    self.assertEqual(Path("out.mp4").read_text(), "An older file")
                    self.assertEqual(len(frame_times("out.partial.mp4")), len(frame_times(name)))

    def test_a_cut_file_with_no_frame(self):
        names = [
            self.picture(f"in.{extension}")
            for extension in ("jpg", "png", "bmp", "ppm", "tiff", "webp")
        ]
        for name in [self.clip("index-last.mp4"), *names]:
            with self.subTest(name):
                data = Path(name).read_bytes()
                Path(name).write_bytes(data[: len(data) * 2 // 3])
                self.assert_refused(name, "cut short")

    def test_a_whole_file_is_not_called_cut(self):
        with open(self.clip("trailer.mp4"), "ab") as file:
            file.write(b"What a camera has appended")
        for name, muxer in (("piped.mkv", "matroska"), ("piped.avi", "avi")):
            Path(name).write_bytes(ffmpeg("-i", "trailer.mp4", "-f", muxer, "-"))
        for name in ("trailer.mp4", "piped.mkv", "piped.avi"):
            self.assertIn("25 frames", self.convert("--overwrite", name, "out.mp4"))

    def test_a_size_past_the_limits(self):
        self.assert_refused(self.picture("wide.png", picture="color=size=32770x2"), "32768 a side")
        data = bytearray(Path("wide.png").read_bytes())
        data[16:24] = struct.pack(">II", 30000, 30000)
        data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
        Path("vast.png").write_bytes(data)
        self.assert_refused("vast.png", "30000x30000, which is over")

    def test_damage_is_a_warning(self):
        data = bytearray(Path(self.clip("in.ts", seconds=2)).read_bytes())
        middle = len(data) // 2 // 188 * 188
        del data[middle : middle + 3 * 188]
        Path("in.ts").write_bytes(data)
        result = self.attempt("in.ts", "out.mp4")
        self.assertEqual(result.returncode, 0)
        self.assertIn("in.ts has frames that are damaged", result.stderr)
        self.assert_same_times("in.ts", "out.mp4")


class NothingIsLost(Job):
    def test_it_overwrites_only_when_told(self):
        clip = self.clip("in.mp4", seconds=0.2)
        for output, old in [("a.mp4", "a.mp4"), ("b.mp4", "b.partial.mp4"), ("c%d.png", "c3.png")]:
            Path(old).write_text("Old")
            self.refused(f"{old} exists already; --overwrite", clip, output)
            self.assertEqual(Path(old).read_text(), "Old")
            self.convert("--overwrite", clip, output)
        self.assertEqual(
            self.files(), ["a.mp4", "b.mp4", *(f"c{n}.png" for n in range(1, 6)), "in.mp4"]
        )

    def test_a_replaced_file_keeps_its_permissions_and_its_link(self):
        Path("private.mp4").touch(0o600)
        Path("link.mp4").symlink_to("private.mp4")
        self.convert("--overwrite", self.clip("in.mp4"), "link.mp4")
        self.assertTrue(Path("link.mp4").is_symlink())
        self.assertEqual(Path("private.mp4").stat().st_mode & 0o777, 0o600)
        self.assert_same_times("in.mp4", "private.mp4")

    def test_it_never_overwrites_its_input(self):
        before = Path(self.clip("in.partial.mp4")).read_bytes()
        Path("link.mp4").symlink_to("in.partial.mp4")
        os.link("in.partial.mp4", "twin.mp4")
        for output in ("in.partial.mp4", "./in.partial.mp4", "link.mp4", "twin.mp4", "in.mp4"):
            self.refused("is being read", "--overwrite", "in.partial.mp4", output)
        self.assertEqual(Path("in.partial.mp4").read_bytes(), before)

    def test_a_place_that_cannot_be_written(self):
        clip = self.clip("in.mp4", seconds=0.2)
        Path("folder.mp4").mkdir()
        self.refused("Cannot write nowhere/out.mp4: No such file", clip, "nowhere/out.mp4")
        self.refused("Cannot write in.mp4/out.png: Not a directory", clip, "in.mp4/out.png")
        self.refused("not an ordinary file", "--overwrite", clip, "folder.mp4")
        self.assertEqual(self.files(), ["in.mp4"])

    def test_no_room_for_the_frames(self):
        clip = self.clip("in.mkv", seconds=3, picture=NOISE)
        for extension in ("mp4", "mkv"):
            output, partial = Path(f"out.{extension}"), f"out.partial.{extension}"
            output.write_text("Old")
            self.refused(
                f"is in {partial}", "--overwrite", clip, output, preexec_fn=limit_files_to(300_000)
            )
            self.assertEqual(output.read_text(), "Old")
            ffmpeg("-xerror", "-i", partial, "-f", "null", "-")
            self.assertGreater(len(frame_times(partial)), 10)
        for output in ("none.mp4", "none.mkv", "none.png"):
            self.refused(f"Cannot write {output}", clip, output, preexec_fn=limit_files_to(3000))
        self.assertEqual(
            self.files(), ["in.mkv", "out.mkv", "out.mp4", "out.partial.mkv", "out.partial.mp4"]
        )

    def test_no_room_for_the_sound(self):
        clip = self.clip("in.mov", "-c:a", "pcm_s32le", sounds=[1])
        self.refused("Cannot write out.mov", clip, "out.mov", preexec_fn=limit_files_to(100_000))
        self.assertEqual(self.files(), ["in.mov", "out.partial.mov"])
        self.assertEqual(len(frame_times("out.partial.mov")), 25)

    def test_a_file_that_is_interrupted_stays_partial(self):
        slow = [COMMAND, self.clip("in.mp4", seconds=30), "out.mp4", "identity", "sleep-time=10000"]
        with subprocess.Popen(slow, stderr=subprocess.PIPE, text=True) as process:
            while not Path("out.partial.mp4").exists() and process.poll() is None:
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            self.assertIn("Stopped; what was written is in out.partial.mp4", process.stderr.read())
        self.assertEqual((process.returncode, self.files()), (1, ["in.mp4", "out.partial.mp4"]))
        self.assertGreater(len(frame_times("out.partial.mp4")), 0)


class Words(Job):
    def test_wrong_use(self):
        clip = self.clip("in.mp4", seconds=0.2)
        for words, arguments in [
            ("must end in one of", ["out.xyz"]),
            ("Name an input and an output", []),
            ("Unknown option --fast", ["--fast", "out.mp4"]),
            ("--quality must be 0 to 100", ["--quality", 101, "out.mp4"]),
            ("--size must be", ["--size", "640", "out.mp4"]),
            ("--size must be", ["--size", "0x0", "out.mp4"]),
            ("--start must be", ["--start", "1:75", "out.mp4"]),
            ("--start must be", ["--start=nan", "out.mp4"]),
            ("--duration must be", ["--duration", 0, "out.mp4"]),
            ("--backend must be", ["--backend", "gpu", "out.mp4"]),
            ("--extension is for a folder", ["--extension", "png", "out.mp4"]),
            ('no element "cudagrey"', ["out.mp4", "cudagrey"]),
            ('no property "sigmas"', ["out.mp4", "cudablur", "sigmas=2"]),
            ('"video-direction"', ["out.mp4", "cudaflip", "video-direction=up"]),
            ("out of range", ["out.mp4", "cudablur", "sigma=-2"]),
            ("one chain", ["out.mp4", "cudagray", "cudavflip"]),
            ("nothing on one of its sides", ["out.mp4", "cudagray", "!"]),
            ("fakesink", ["out.mp4", "fakesink"]),
            ("cannot be made to suit", ["out.mp4", "video/x-raw,framerate=7/1"]),
        ]:
            with self.subTest(arguments):
                self.refused(words, clip, *arguments, status=2)
        self.assertEqual(self.files(), ["in.mp4"])

    def test_any_name_works(self):
        for name in [
            "a b",
            'it\'s "so"',
            "a ! b",
            "100%",
            "a%d",
            "-dash",
            "пример 例",
            "a:b#c?",
            "\udcff",
        ]:
            with self.subTest(name):
                self.clip(f"{name}.mkv", seconds=0.2, sounds=[0.2])
                self.convert("--quiet", "--", f"{name}.mkv", f"{name}.mp4")
                self.assertEqual(len(frame_times(f"{name}.mp4")), 5)
                os.rename(self.picture("plain.jpg"), f"{name}.jpg")
                self.convert(
                    "--quiet", "--overwrite", Path(f"{name}.jpg").absolute().as_uri(), "out.png"
                )

    def test_a_value_stays_text(self):
        name = 'the "negative" ! of\\it.cube'
        Path(name).write_text("LUT_1D_SIZE 2\n1 1 1\n0 0 0\n")
        self.convert(
            self.picture("in.png", "-pix_fmt", "rgb24"), "out.png", "cudalut", f"location={name}"
        )
        np.testing.assert_array_equal(pixels("out.png"), 255 - pixels("in.png"))

    def test_stock_elements_and_caps_need_no_converter(self):
        clip = self.clip("in.mkv", "-c:v", "ffv1", "-pix_fmt", "yuv420p10")
        filters = "gamma ! cudavflip ! videorate ! video/x-raw,framerate=5/1,width=80 ! cudagray"
        for words in (filters.split(), [filters]):
            self.convert("--overwrite", "--backend", "cpu", clip, "out.mp4", *words)
            self.assertEqual(luma("out.mp4").shape[1:3], (48, 80))
            self.assertEqual(video("out.mp4")["r_frame_rate"], "5/1")

    def test_text_before_cudaoverlay_is_attached_and_not_blended(self):
        if subprocess.run(["gst-inspect-1.0", "--exists", "textoverlay"], check=False).returncode:
            self.skipTest("needs textoverlay")
        self.clip("in.mp4")
        self.convert("in.mp4", "cover.png", "--duration", "0.01")
        # Text that had blended itself would be below the cover.
        filters = ["textoverlay", "text=Gate", "!", "cudaoverlay", "location=cover.png"]
        self.convert("in.mp4", "out.png", "--duration", "0.01", *filters)
        self.convert("in.mp4", "bare.png", "--duration", "0.01", *filters[3:])
        self.assertTrue((luma("out.png") != luma("bare.png")).any())

    def test_the_last_line(self):
        line = self.convert("--backend", "cpu", self.clip("in.mp4"), "out.mp4")
        pattern = (
            r"Wrote out.mp4: 25 frames in [\d.]+ s, backend cpu, decoder .*h264, encoder x264enc\n"
        )
        self.assertRegex(line, f"^{pattern}$")
        self.assertEqual(self.convert("--quiet", "in.mp4", "out.mkv"), "")

    def test_a_terminal_gets_a_progress_bar(self):
        ours, theirs = pty.openpty()
        slow = [COMMAND, self.clip("in.mp4", seconds=2), "out.mp4", "identity", "sleep-time=10000"]
        subprocess.run(slow, stdout=theirs, stderr=theirs, check=True, timeout=60)
        self.assertRegex(os.read(ours, 1 << 16).decode(), r"\[#+-*\] \d+% .* fps, \d:\d\d left")
        os.close(ours)
        os.close(theirs)

    def test_help_and_the_man_page_have_the_same_options(self):
        page = (Path(__file__).resolve().parents[2] / "cli/cudafilters.1").read_text()
        lines = self.convert("--help").replace("-h, ", "").splitlines()
        listed = {line.split()[0].split("=")[0] for line in lines if line.startswith("  --")}
        lines = page.replace("\\-", "-").splitlines()
        described = {line.split()[1] for line in lines if line.startswith((".B --", ".BI --"))}
        self.assertEqual(described - {"--"}, listed)
        self.assertRegex(self.convert("--version"), r"^cudafilters \d+\.\d+\.\d+\n$")

    def test_check_names_each_part_and_what_to_install(self):
        report = self.convert("--check")
        for part in (
            "GPU",
            "Driver",
            "GStreamer",
            "CUDAMemory",
            "NVRTC",
            "nvJPEG",
            "GPU decoders",
            "x264enc",
        ):
            self.assertRegex(report, f"(?m)^{part} +\\S")


class Folders(Job):
    def setUp(self):
        super().setUp()
        Path("in/deep/er").mkdir(parents=True)

    def test_each_file_keeps_its_relative_name(self):
        for name in ("a.JPG", "b.bmp", "50%done.png", "deep/er/c.png"):
            self.picture(f"in/{name}", "-pix_fmt", "yuvj420p" if "JPG" in name else "rgb24")
        self.clip("in/deep/d.avi", seconds=0.2)
        self.clip("in/deep/e.mkv", seconds=0.2)
        Path("in/notes.txt").write_text("Words")
        Path("in/._a.JPG").write_text("Attributes")
        names = [
            "50%done.png",
            "a.JPG",
            "b.bmp.png",
            "deep/d.avi.mp4",
            "deep/e.mkv",
            "deep/er/c.png",
        ]
        for _ in range(2):
            self.assertIn(
                "6 files: 14 frames", self.convert("--overwrite", "in", "in/out", "cudavflip")
            )
            self.assertEqual(self.files("in/out"), names)
        np.testing.assert_array_equal(pixels("in/out/b.bmp.png"), pixels("in/b.bmp")[:, ::-1])

    def test_it_goes_on_past_bad_files_and_clashes(self):
        for name in ("a.jpg", "a.png", "z.png"):
            self.picture(f"in/{name}")
        Path("in/bad.jpg").write_text("Words")
        result = self.attempt("--jobs", 3, "--extension", "ppm", "in", "out")
        self.assertEqual((result.returncode, self.files("out")), (1, ["a.ppm", "z.ppm"]))
        clash, bad = result.stderr.splitlines()
        self.assertIn("in/a.png would go to out/a.ppm, which is the output of in/a.jpg", clash)
        self.assertIn("in/bad.jpg", bad)
        self.assertIn("2 of 4 files", result.stdout)

    def test_no_input_is_replaced(self):
        before = [
            Path(self.picture(f"in/a.{extension}")).read_bytes() for extension in ("jpg", "png")
        ]
        result = self.attempt("--overwrite", "--extension", "png", "in", "in", "cudainvert")
        self.assertEqual((result.returncode, result.stderr.count("is an input")), (1, 2))
        self.assertEqual([Path("in", name).read_bytes() for name in self.files("in")], before)

    def test_wrong_use(self):
        self.refused("has no pictures or videos", "in", "out")
        self.refused("must be a folder", "in", "out.mp4", status=2)
        self.refused("--extension must be", "--extension", "gif", "in", "out", status=2)


if __name__ == "__main__":
    unittest.main()
