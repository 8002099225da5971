"""`cudafilters.open` on the CPU backend, with NumPy as the consumer and FFmpeg as the judge."""

import gc
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
import time
import unittest
from pathlib import Path

import numpy as np
from judge import PICTURE, Job, ffmpeg, frame_times, pixels, psnr

import cudafilters

X264 = ("-c:v", "libx264", "-g", 12, "-bf", 3)
VARIABLE = ("-vf", "select='not(between(mod(n,10),3,6))'", "-fps_mode", "vfr")


def opened(source, **options):
    return cudafilters.open(source, **{"backend": "cpu", "format": "RGB"} | options)


def stacked(frames):
    return np.stack([np.from_dlpack(frame) for frame in frames])


def described(frames):
    return [(frame.pts, frame.duration, np.from_dlpack(frame).tobytes()) for frame in frames]


def sample_in_worker(video):
    return len(video), described(video.frames(start=0.5, count=2, step=3))


class Clips(Job):
    def kinds(self):
        """Each has its own way to make frames, packets and times disagree."""
        yield self.clip("b-frames.mp4", *X264, seconds=2)
        yield self.clip("variable.mp4", *VARIABLE, *X264, seconds=2)
        yield self.clip("ntsc.mkv", "-r", "30000/1001", *X264, seconds=2)
        ffmpeg("-ss", 0.7, "-i", "b-frames.mp4", "-c", "copy", "edit-list.mp4")
        yield "edit-list.mp4"
        broadcast = Path(self.clip("whole.ts", *X264, seconds=2)).read_bytes()
        Path("joined-late.ts").write_bytes(broadcast[len(broadcast) // 188 // 6 * 188 :])
        yield "joined-late.ts"
        yield self.clip("fields.ts", "-vf", "interlace", "-flags", "+ilme+ildct", seconds=2)
        yield self.clip("packed.avi", "-bf", 2)
        yield self.clip("loop.gif")

    def test_the_length_the_times_and_each_seek_are_ffmpegs(self):
        random = np.random.default_rng(1)
        for file in self.kinds():
            with self.subTest(file), opened(file) as video:
                times = frame_times(file)
                every = described(video)
                self.assertEqual((len(video), len(every)), (len(times), len(times)))
                found = np.array([pts / 1e9 for pts, _, _ in every])
                stated = ~np.isnan(times)
                np.testing.assert_allclose(found[stated], (times - times[0])[stated], atol=1e-5)
                for index in random.integers(0, len(every), 3):
                    pts, duration, _ = every[index]
                    start = (pts + random.choice([0, duration // 2, duration - 1])) / 1e9
                    step = int(random.integers(1, 4))
                    # Both a new pipeline, and the one that `open` has left waiting.
                    for each in video, opened(file):
                        part = described(each.frames(start, count=5, step=step))
                        self.assertTrue(part == every[index::step][:5], (start, step))
                self.assertEqual(described(video.frames(start=3)), [])

    def test_a_seek_before_the_first_key_frame_loses_nothing(self):
        whole = self.clip("whole.mp4", "-c:v", "mpeg4", "-g", 25, seconds=2)
        for file in "cut.mp4", "cut.mkv", "cut.avi":
            ffmpeg("-i", whole, "-ss", 0.1, "-c", "copy", "-copyinkf", file)
            every = described(opened(file))
            self.assertTrue(described(opened(file).frames(every[3][0] / 1e9)) == every[3:], file)

    def test_a_seek_goes_by_the_index_and_leaves_the_rest_unread(self):
        def bytes_read():
            return int(Path("/proc/self/io").read_text().split()[1])

        for name in "long.mp4", "long.mkv":
            file = self.clip(name, *X264, "-crf", 1, "-vf", "noise=alls=50:allf=t", seconds=20)
            video = opened(file)
            before = bytes_read()
            self.assertEqual(next(video.frames(start=19, count=1)).pts, 19_000_000_000)
            self.assertLess(bytes_read() - before, Path(file).stat().st_size / 4, name)

    def test_packets_that_show_nothing_are_not_counted(self):
        vp8 = ("-c:v", "libvpx", "-auto-alt-ref", 1, "-lag-in-frames", 16, "-b:v", "100k")
        for number in 1, 2:
            self.clip("vp8.webm", *vp8, "-pass", number, seconds=3)
        self.assertEqual(len(opened("vp8.webm")), 75)

    def test_the_length_follows_filters_that_change_it(self):
        file = self.clip("in.mp4")
        video = opened(file, filters="videorate ! video/x-raw,framerate=5/1")
        self.assertEqual((len(video), video.fps), (len(described(video)), 5))
        self.assertLess(len(video), 7)
        part = video.frames(start=0.3, step=2, with_source=True)
        self.assertEqual(described(part), described(video)[1::2])

    def test_it_says_what_it_is_and_loops_again(self):
        video = opened(self.clip("in.mp4", seconds=2, sounds=[3]), size=(32, 32))
        self.assertEqual((video.width, video.height, video.fps, video.duration), (160, 96, 25, 2))
        self.assertEqual(described(video.frames(step=7)), described(video)[::7])
        self.assertEqual(described(video.frames(count=0)), [])
        pairs = list(zip(video, video, strict=True))
        self.assertEqual([one.pts for one, _ in pairs], [other.pts for _, other in pairs])

    def test_a_picture_is_one_frame(self):
        video = opened(self.picture("in.png"))
        self.assertEqual((len(video), video.fps, video.duration), (1, None, None))
        np.testing.assert_array_equal(stacked(video), pixels("in.png"))
        self.assertEqual(list(video.frames(start=1)), [])

    def test_a_cut_file_gives_its_frames_and_then_its_name(self):
        whole = Path(self.clip("whole.mkv", *X264, seconds=4)).read_bytes()
        Path("cut.mkv").write_bytes(whole[: len(whole) // 2])
        for with_source in False, True:
            video, got = opened("cut.mkv"), []
            with self.assertRaisesRegex(cudafilters.Error, "cut.mkv is cut short"):
                got.extend(frame.pts for frame in video.frames(with_source=with_source))
            self.assertEqual((len(got), len(video)), (len(frame_times("cut.mkv")),) * 2)


class Pixels(Job):
    def test_frames_are_upright_and_planar_by_default(self):
        self.clip("stored.mp4", "-pix_fmt", "yuv444p")
        turned = self.turned("stored.mp4")
        video = cudafilters.open(turned, backend="cpu")
        frames = stacked(video)
        self.assertEqual((video.width, video.height, frames.shape), (96, 160, (25, 3, 160, 96)))
        self.assertGreater(psnr(frames.transpose(0, 2, 3, 1), pixels(turned)), 45)

    def test_floats_are_scaled_channel_by_channel(self):
        file = self.picture("in.png")
        mean, std = np.array([0.485, 0.456, 0.406]), (0.229, 0.224, 0.225)
        for dtype in "float16", "float32":
            (frame,) = opened(file, dtype=dtype, mean=mean, std=std)
            expected = ((pixels(file)[0] / 255 - mean) / std).astype(dtype)
            self.assertEqual(frame.dtype, dtype)
            np.testing.assert_array_equal(np.from_dlpack(frame), expected, strict=True)

    def test_deep_samples_come_only_when_named(self):
        file = self.picture("in.png", "-vf", "format=rgb48be,gblur", "-pix_fmt", "rgba64be")
        (deep,) = opened(file, format="RGBA64_LE").frames(with_source=True)
        np.testing.assert_array_equal(np.from_dlpack(deep), pixels(file, "rgba64be")[0])
        self.assertEqual((deep.dtype, deep.source.dtype), ("uint16", "uint8"))
        (usual,) = cudafilters.frames(f"cudamediasrc backend=cpu location={file}", backend="cpu")
        self.assertEqual(usual.dtype, "uint8")

    def test_borders_have_their_colour(self):
        file = self.picture("in.png")
        for colour, expected in (0, (0, 0, 0)), ((1, 2, 3), (1, 2, 3)), (0x102030, (16, 32, 48)):
            (frame,) = opened(file, size=(64, 64), border_color=colour)
            self.assertEqual(tuple(np.from_dlpack(frame)[0, 0]), expected)

    def turned(self, file):
        """By a quarter, in an MP4's own matrix."""
        data = bytearray(Path(file).read_bytes())
        matrix = data.index(b"tkhd") + 44
        data[matrix : matrix + 20] = np.array([0, 1 << 16, 0, -1 << 16, 0], ">i4").tobytes()
        Path(f"turned-{file}").write_bytes(data)
        return f"turned-{file}"

    def test_boxes_go_back_to_where_they_are_in_the_source(self):
        def edges(frame):
            """Of the white box, from how much of it each row and column has."""
            light = np.from_dlpack(frame)[..., 0] / 255
            found = []
            for profile in light.sum(axis=0), light.sum(axis=1):
                centre = np.average(np.arange(len(profile)) + 0.5, weights=profile)
                half = profile.sum() / profile[int(centre)] / 2
                found.append((centre - half, centre + half))
            return np.array(found).T.reshape(1, 4)

        box = "color=black:size=160x96,format=rgb24,drawbox=62:30:40:26:white:fill"
        exact = ("-c:v", "libx264rgb", "-qp", 0, "-frames", 2)
        files = [self.clip("square.mp4", *exact, picture=box)]
        files.append(self.clip("wide.mp4", "-vf", "setsar=4/3", *exact, picture=box))
        files += [self.turned(file) for file in files]
        fits = [("contain", (101, 77)), ("contain", (300, 100)), ("cover", (91, 90))]
        fits += [("stretch", (200, 70)), ("contain", (None, 131)), ("contain", None)]
        for file in files:
            for filters in None, "cudaflip video-direction=90r ! cudavideoconvert left=11":
                for fit, size in fits[:: 2 if filters else 1]:
                    video = opened(file, size=size, fit=fit, filters=filters)
                    (frame,) = video.frames(count=1, with_source=True)
                    self.assertEqual(frame.source.shape, (video.height, video.width, 3))
                    np.testing.assert_allclose(
                        frame.to_source(edges(frame)),
                        edges(frame.source),
                        atol=0.5,
                        err_msg=str((file, filters, fit, size)),
                    )

    def test_boxes_keep_their_type_and_are_not_clipped(self):
        (frame,) = opened(self.picture("in.png"), size=(32, 32))
        self.assertEqual(frame.to_source([[0, 0, 32, 16]]), [[0, -8, 64, 24]])
        self.assertEqual(frame.to_source(((0, 4, 1, 5),)), ((0, 0, 2, 2),))
        self.assertEqual(frame.to_source(iter([])), [])
        self.assertEqual(frame.to_source(np.zeros((0, 4))).shape, (0, 4))
        for dtype in "uint8", "int64", "float16", "float32":
            boxes = np.array([[0, 0, 200, 16]], dtype)
            self.assertEqual(frame.to_source(boxes).tolist(), [[0, -8, 400, 24]])
            self.assertEqual(boxes.tolist(), [[0, 0, 200, 16]])
        for wrong in [[1, 2, 3]], [1, 2, 3, 4], np.zeros(4), np.zeros((2, 6)):
            self.assertRaisesRegex(ValueError, "x1, y1, x2, y2", frame.to_source, wrong)

    def test_boxes_follow_a_stream_whose_size_changes(self):
        parts = [self.clip(f"{n}.ts", "-s", size) for n, size in enumerate(["160x96", "80x48"])]
        Path("both.ts").write_bytes(b"".join(Path(part).read_bytes() for part in parts))
        sizes = set()
        for frame in opened("both.ts", size=(40, 24)).frames(with_source=True):
            height, width, _ = frame.source.shape
            self.assertEqual(frame.to_source([[0, 0, 40, 24]]), [[0, 0, width, height]])
            self.assertEqual(frame.source.pts, frame.pts)
            sizes.add((width, height))
        self.assertEqual(sizes, {(160, 96), (80, 48)})


class Use(Job):
    def test_any_name_works(self):
        for name in 'a b ! "c" %d.mp4', "-é€.mp4", os.fsdecode(b"\xff.mp4"):
            os.rename(self.clip("in.mp4", "-frames", 2), name)
            for source in name, Path(name), os.fsencode(name), Path(name).absolute().as_uri():
                self.assertEqual(len(opened(source)), 2)

    def test_a_bad_file_is_an_error_with_its_name(self):
        Path("text.mp4").write_text("Not a video")
        ffmpeg("-f", "lavfi", "-t", 1, "-i", "sine", "sound.m4a")
        for name in "missing.mp4", "text.mp4", "sound.m4a":
            self.assertRaisesRegex(cudafilters.Error, name, opened, name)
        with self.assertRaisesRegex(cudafilters.Error, "No frame"):
            opened(self.clip("in.mp4"), filters="valve drop=true drop-mode=forward-sticky-events")

    def test_a_wrong_argument_says_what_is_allowed(self):
        file = self.clip("in.mp4")
        for options, words in [
            ({"size": 640}, r"\(width, height\)"),
            ({"size": (None, None)}, r"\(width, height\)"),
            ({"size": (0, 8)}, "from 1 to 32768"),
            ({"size": (8.5, 8)}, "whole number"),
            ({"fit": "fill"}, "'contain', 'cover' or 'stretch'"),
            ({"format": "NV12"}, "'RGBP', "),
            ({"dtype": "int32"}, "'float16' or 'float32'"),
            ({"dtype": "float32", "mean": [1, 2]}, "1 or 3"),
            ({"dtype": "float32", "std": 0}, "std must not be 0"),
            ({"mean": 0.5}, "need a dtype"),
            ({"border_color": "red"}, r"\(r, g, b\)"),
            ({"filters": "cudagrey"}, "cudagrey"),
            ({"filters": "cudablur sigmoid=2"}, "sigmoid"),
            ({"backend": "gpu"}, "'auto', 'cuda' or 'cpu'"),
        ]:
            with self.subTest(options), self.assertRaisesRegex((TypeError, ValueError), words):
                opened(file, **options)
        video = opened(file)
        for wrong in {"start": -1}, {"start": float("nan")}, {"step": 0}, {"count": -1}:
            self.assertRaisesRegex(ValueError, "must be", video.frames, **wrong)

    def test_a_spawned_worker_takes_a_video(self):
        video = opened(self.clip("in.mp4", *X264), size=(32, None), dtype="float16", mean=0.5)
        self.assertLess(len(pickle.dumps(video)), 1000)
        os.chdir("/")
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            self.assertEqual(pool.apply(sample_in_worker, [video]), sample_in_worker(video))

    def test_closing_ends_a_loop_on_another_thread(self):
        video = opened(self.clip("in.mp4", seconds=4))
        loop = iter(video)
        next(loop)
        closer = threading.Thread(target=video.close)
        closer.start()
        closer.join()
        self.assertEqual(list(loop), [])

    def test_closing_a_loop_that_is_just_starting_leaves_nothing(self):
        video = opened(self.clip("in.mp4"))
        video.close()
        before = threading.active_count()
        for delay in np.arange(0, 0.02, 0.001):
            loop = threading.Thread(target=list, args=[video.frames(start=0.1)])
            loop.start()
            time.sleep(delay)
            video.close()
            loop.join()
        self.assertEqual(threading.active_count(), before)

    def test_a_forked_worker_gets_an_error_and_ends(self):
        script = f"""if True:
            import os, sys, cudafilters
            video = cudafilters.open("{self.clip("in.mp4")}", backend="cpu")
            for options in {{}}, {{"start": 0.5}}, {{"with_source": True}}:
                if os.fork() == 0:
                    try:
                        next(video.frames(**options))
                    except cudafilters.Error as error:
                        sys.exit(print("spawn" in str(error)))
                assert os.wait()[1] == 0
        """
        command = [sys.executable, "-B", "-Wignore", "-c", script]
        ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
        self.assertEqual((ended.returncode, ended.stdout, ended.stderr), (0, "True\n" * 3, ""))

    def test_nothing_is_left_of_many_opens(self):
        def in_use():
            return np.array([len(os.listdir("/proc/self/fd")), threading.active_count()])

        def use(times):
            kept = [opened(file) for _ in range(times)]
            for index, video in enumerate(kept):
                if index % 2:
                    next(video.frames(with_source=index % 4 == 1))
            kept[-1].close()
            return kept

        file = self.clip("in.mp4", picture=PICTURE.replace("160x96", "32x32"))
        use(4)
        gc.collect()
        before = in_use()
        gc.disable()
        self.addCleanup(gc.enable)
        kept = use(40)
        # A thread of GStreamer's may hold the last pipeline for a moment longer.
        deadline = time.monotonic() + 30
        while (in_use() > before).any() and time.monotonic() < deadline:
            time.sleep(0.01)
        self.assertFalse((in_use() > before).any(), (in_use(), before, len(kept)))


if __name__ == "__main__":
    unittest.main()
