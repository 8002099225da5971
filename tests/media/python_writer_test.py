"""`cudafilters.Writer` on the CPU backend, with NumPy as the producer and FFmpeg as the judge."""

import gc
import os
import unittest
from pathlib import Path

import numpy as np
from judge import Job, frame_times, luma, pixels, psnr, streams, video

import cudafilters

RANDOM = np.random.default_rng(1)
GRAY = np.full((48, 64, 3), 128, np.uint8)


def writer(path, **options):
    return cudafilters.Writer(path, **{"backend": "cpu"} | options)


def noise(*shape, dtype=np.uint8):
    return RANDOM.integers(0, np.iinfo(dtype).max + 1, shape, dtype)


class Tensors(Job):
    def through_png(self, tensor, pixel_format="rgb24", **options):
        with writer("out.png", fps=1, **options) as out:
            out.write(tensor)
        return pixels("out.png", pixel_format)[0]

    def test_every_shape_type_and_stride_gives_its_pixels(self):
        rgb, rgba, gray = noise(7, 9, 3), noise(7, 9, 4), noise(7, 9, 1)
        deep, large = noise(7, 9, 3, dtype=np.uint16), noise(20, 30, 4)
        for tensor, expected, pixel_format in [
            (rgb, rgb, "rgb24"),
            (rgb.transpose(2, 0, 1), rgb, "rgb24"),
            (rgb.transpose(2, 0, 1).copy(), rgb, "rgb24"),
            (large[15:1:-2, 3::3, 2::-1], large[15:1:-2, 3::3, 2::-1], "rgb24"),
            (rgba.transpose(2, 0, 1).copy(), rgba, "rgba"),
            (gray[..., 0], gray, "gray"),
            (gray.transpose(2, 0, 1), gray, "gray"),
            (deep[..., :1], deep[..., :1], "gray16be"),
            (deep, np.dstack([deep, np.full((7, 9), 65535)]), "rgba64be"),
            ((rgb / 255).astype("float32"), rgb, "rgb24"),
            ((rgb / 255).astype("float16").transpose(2, 0, 1), rgb, "rgb24"),
        ]:
            with self.subTest(shape=tensor.shape, strides=tensor.strides, dtype=tensor.dtype):
                np.testing.assert_array_equal(self.through_png(tensor, pixel_format), expected)

    def test_floats_are_clamped(self):
        row = [[-1, -0.0, 0.5, 1, 7, np.inf, -np.inf, np.nan]]
        for dtype in "float16", "float32":
            found = self.through_png(np.array(row, dtype), "gray")
            self.assertEqual(found.ravel().tolist(), [0, 0, 128, 255, 255, 255, 0, 0])

    def test_format_names_the_channels_and_settles_where_they_are(self):
        cube = noise(3, 5, 3)
        self.assertRaisesRegex(ValueError, "first or last.*format", self.through_png, cube)
        for name, expected in ("BGR", cube[..., ::-1]), ("RGBP", cube.transpose(1, 2, 0)):
            np.testing.assert_array_equal(self.through_png(cube, format=name), expected)
        (frame,) = cudafilters.open(self.picture("in.png"), format="BGRP", backend="cpu")
        np.testing.assert_array_equal(self.through_png(frame, format="RGB"), pixels("in.png")[0])

    def test_a_frames_format_and_size_are_its_own(self):
        (frame,) = cudafilters.open(self.picture("in.png"), format="BGR", backend="cpu")
        (small,) = cudafilters.open("in.png", size=(8, 6), backend="cpu")
        (scaled,) = cudafilters.open("in.png", dtype="float32", mean=0.5, backend="cpu")
        array = noise(*frame.shape)
        with writer("%d.png") as out:
            for pts, tensor in enumerate([frame, array, small]):
                out.write(tensor, pts=pts)
            self.assertRaisesRegex(ValueError, "mean", out.write, scaled, pts=9)
        np.testing.assert_array_equal(pixels("2.png")[0], array)
        self.assertEqual(pixels("3.png").shape, (1, 6, 8, 3))

    def test_a_tensor_may_be_reused_at_once(self):
        tensor = GRAY.copy()
        with writer("%d.png", fps=25) as out:
            for level in range(20):
                tensor[:] = level
                out.write(tensor)
        found = [np.unique(pixels(f"{number}.png")).tolist() for number in (1, 2, 10, 20)]
        self.assertEqual(found, [[0], [1], [9], [19]])

    def test_a_wrong_frame_says_what_is_allowed_and_spoils_nothing(self):
        with writer("out.mp4") as out:
            for tensor, words in [
                (GRAY.astype("int64"), "uint8, uint16, float16 or float32"),
                (GRAY[None], r"\(1, 48, 64, 3\), but must be a height and a width"),
                (GRAY[..., :2], "1, 3 or 4 channels"),
                (GRAY[:0], "from 1 to 32768"),
                (GRAY.tolist(), "__dlpack__"),
            ]:
                self.assertRaisesRegex((TypeError, ValueError), words, out.write, tensor, pts=0)
            out.write(GRAY, pts=5)
            for options, words in [
                ({"tensor": GRAY[:24], "pts": 9}, r"must stay \(48, 64, 3\)"),
                ({"pts": 5}, "after the last one's"),
                ({"pts": 0.04}, "nanoseconds"),
                ({}, "needs pts"),
                ({"pts": 9, "boxes": [[1, 2, 3]]}, "x1, y1, x2, y2"),
                ({"pts": 9, "boxes": [[1, 2, 3, np.nan]]}, "finite"),
                ({"pts": 9, "boxes": [[1, 2, 3, 4]], "labels": ["a", "b"]}, "one for each"),
                ({"pts": 9, "boxes": [[1, 2, 3, 4]], "confidences": [93]}, "from 0 to 1"),
            ]:
                with self.subTest(words), self.assertRaisesRegex((TypeError, ValueError), words):
                    out.write(**{"tensor": GRAY} | options)
            out.write(GRAY, pts=40_000_005)
        np.testing.assert_allclose(frame_times("out.mp4"), [0, 0.04])
        self.assertRaisesRegex(ValueError, "closed", out.write, GRAY, pts=10**9)


class Files(Job):
    def test_frames_get_their_times_from_fps(self):
        for name, fps, rate in ("a.mp4", 30000 / 1001, "30000/1001"), ("b.webm", 10, "10/1"):
            with writer(name, fps=fps) as out:
                for _ in range(12):
                    out.write(GRAY)
            np.testing.assert_allclose(frame_times(name), np.arange(12) / fps, atol=0.001)
            self.assertEqual(video(name)["r_frame_rate"], rate)
            self.assertEqual(video(name)["color_transfer"], "bt709")
            self.assertLessEqual(abs(pixels(name) - 128).max(), 1)

    def test_part_of_a_clip_keeps_its_times_its_colours_and_its_sound(self):
        file = self.clip("in.mp4", "-pix_fmt", "yuv420p", seconds=3, sounds=[3])
        with writer("out.mp4", keep_from=file, quality=100) as out:
            for frame in cudafilters.open(file, backend="cpu").frames(start=1, count=25):
                out.write(frame)
        np.testing.assert_allclose(frame_times("out.mp4"), np.arange(25) / 25, atol=0.001)
        self.assertEqual(video("out.mp4")["r_frame_rate"], "25/1")
        self.assertAlmostEqual(float(video("out.mp4")["duration"]), 1, places=3)
        self.assertGreater(psnr(pixels(file)[25:50], pixels("out.mp4")), 28)
        self.assertGreater(psnr(luma(file)[25:50], luma("out.mp4")), 36)
        self.assert_in_step(file, "out.mp4", start=1)

    def test_stepped_frames_last_until_the_next_and_keep_their_light(self):
        labels = ("-vf", "setparams=color_trc=iec61966-2-1:color_primaries=bt709:colorspace=bt709")
        frames = cudafilters.open(self.clip("in.mp4", *labels), backend="cpu").frames(step=5)
        path = Path("out.mp4").absolute()
        with writer("out.mp4") as out:
            os.chdir("/")
            for frame in frames:
                out.write(frame)
        found = video(path)
        self.assertEqual((float(found["duration"]), found["color_transfer"]), (1, "iec61966-2-1"))

    def test_boxes_that_no_filter_gets_are_a_warning(self):
        with self.assertWarnsRegex(cudafilters.PipelineWarning, "no filters"):
            with writer("out.png", fps=1) as out:
                out.write(GRAY, boxes=[[0, 0, 9, 9]])

    def test_boxes_reach_the_filters_rounded_outward(self):
        white = np.full((48, 64, 3), 255, np.uint8)
        boxes = np.array([[10.5, 4.2, 20.1, 8], [-9, 40, 5, 99], [60, 30, 50, 20], [0, 0, 9, 9]])
        hide = "cudablur region=inside mode=fill margin=0 roi-type=face"
        with writer("out.png", fps=1, filters=hide) as out:
            out.write(white, boxes=boxes, labels=["face", "face", "face", "cat"])
        white[4:8, 10:21] = white[40:, :5] = white[20:30, 50:60] = 0
        np.testing.assert_array_equal(pixels("out.png")[0], white)

    def test_a_confidence_is_drawn_and_leaves_the_colour_alone(self):
        black = np.zeros((48, 96, 3), np.uint8)
        for name, confidences in ("bare", None), ("sure", np.array([0.93], np.float32)):
            with writer(f"{name}.png", fps=1, filters="cudaoverlay") as out:
                out.write(black, boxes=[[4, 24, 20, 40]], labels=["cat"], confidences=confidences)
        bare, sure = pixels("bare.png")[0], pixels("sure.png")[0]
        np.testing.assert_array_equal(sure[24:], bare[24:])
        self.assertGreater(sure[23].any(axis=1).sum(), bare[23].any(axis=1).sum() + 15)

    def test_it_replaces_a_file_only_when_it_has_finished(self):
        Path("out.mp4").write_text("Older")
        with self.assertRaises(KeyboardInterrupt), writer("out.mp4", fps=25) as out:
            for _ in range(30):
                out.write(GRAY)
            raise KeyboardInterrupt
        self.assertEqual(Path("out.mp4").read_text(), "Older")
        self.assertEqual(len(frame_times("out.partial.mp4")), 30)
        with writer("out.mp4", fps=25) as out:
            out.write(GRAY)
        self.assertEqual((self.files(), len(streams("out.mp4"))), (["out.mp4"], 1))

    def test_one_that_is_never_closed_says_so(self):
        out = writer("out.mkv", fps=25)
        out.write(GRAY)
        with self.assertWarnsRegex(cudafilters.PipelineWarning, "never closed"):
            del out
            gc.collect()
        self.assertEqual(self.files(), ["out.partial.mkv"])

    def test_no_frame_makes_no_file(self):
        with writer("out.mp4"):
            pass
        with self.assertRaises(LookupError), writer("out.mp4"):
            raise LookupError
        self.assertEqual(self.files(), [])

    def test_what_cannot_be_written_is_refused_at_once(self):
        self.assertRaisesRegex(ValueError, r"\.mp4", writer, "out.xyz")
        self.assertRaisesRegex(ValueError, "from 0 to 100", writer, "out.mp4", quality=101)
        self.assertRaisesRegex(ValueError, "fps", writer, "out.mp4", fps=0)
        self.assertRaisesRegex(cudafilters.Error, "no/out.mp4", writer, "no/out.mp4")
        self.assertRaisesRegex(cudafilters.Error, "gone.mp4", writer, "a.mp4", keep_from="gone.mp4")

    def test_a_failure_downstream_ends_the_wait_for_room(self):
        with self.assertRaisesRegex(cudafilters.Error, "Failed after iterations"):
            with writer("out.mp4", fps=25, filters="identity error-after=9") as out:
                for _ in range(10**6):
                    out.write(GRAY)
        self.assertNotIn("out.mp4", self.files())


if __name__ == "__main__":
    unittest.main()
