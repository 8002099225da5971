"""The command's videos have the frames, times and picture that FFmpeg finds in its input."""

import shutil
import subprocess
import unittest
from pathlib import Path

import numpy as np
from judge import (
    PICTURE,
    SOUND_RATE,
    Job,
    ffmpeg,
    frame_times,
    luma,
    pixels,
    probe,
    psnr,
    sound,
    streams,
    video,
)

UNEVEN = "settb=1/1000,setpts=N*40+mod(N*N*7\\,31)+gte(N\\,12)*700"
UNEVEN_RATE = ["-vf", UNEVEN, "-fps_mode", "passthrough", "-enc_time_base", "1:1000"]
FLAT = "color=c=0x3070c0:size=64x48:rate=25"


def set_display_matrix(file, a, b, c, d):
    data = bytearray(Path(file).read_bytes())
    at = data.index(b"tkhd") + 44
    data[at : at + 20] = (np.array([a, b, 0, c, d]) * 65536).astype(">i4").tobytes()
    Path(file).write_bytes(data)


class Frames(Job):
    def assert_converts(self, clip, output="out.mp4", **limits):
        self.convert("--overwrite", clip, output)
        self.assert_same_times(clip, output)
        self.assert_same_frames(clip, output, **limits)

    def assert_is_flat_blue(self, file):
        """On average, since VP9 ripples. The other matrix is off by 6 or more."""
        found = pixels(file).mean(axis=(0, 1, 2))
        np.testing.assert_allclose(found, [0x30, 0x70, 0xC0], atol=3)

    def test_each_kind_of_input(self):
        kinds = {
            "h264.mp4": [],
            "fragments.mp4": ["-movflags", "frag_keyframe+empty_moov"],
            "prores.mov": ["-c:v", "prores_ks"],
            "deep.mkv": ["-c:v", "ffv1", "-pix_fmt", "yuv422p16"],
            "vp8.webm": ["-c:v", "libvpx", "-auto-alt-ref", 1, "-lag-in-frames", 16],
            "b-frames.avi": ["-c:v", "mpeg4", "-bf", 2],
            "jpeg.avi": ["-c:v", "mjpeg", "-pix_fmt", "yuvj422p"],
            "old.avi": ["-c:v", "rawvideo", "-pix_fmt", "yuv410p"],
            "h264.ts": ["-c:v", "libx264"],
            "program.mpg": ["-c:v", "mpeg2video", "-bf", 2],
            "h264.flv": ["-c:v", "libx264"],
            "screen.wmv": [],
            "animation.gif": [],
            "jpegs.mjpeg": [],
        }
        for name, arguments in kinds.items():
            with self.subTest(name):
                self.assert_converts(self.clip(name, *arguments), least_psnr=35)

    def test_each_kind_of_output_is_what_every_player_takes(self):
        clip = self.clip("in.mkv", "-c:v", "ffv1", "-pix_fmt", "yuv444p10")
        for name in ("out.mp4", "OUT.MOV", "out.mkv", "out.webm"):
            with self.subTest(name):
                self.assert_converts(clip, name, least_psnr=38)
                found = video(name)
                codec = "vp9" if name == "out.webm" else "h264"
                self.assertEqual((found["codec_name"], found["pix_fmt"]), (codec, "yuv420p"))
                self.assertEqual(found["color_range"], "tv")
                self.assertIn(found["color_space"], ("smpte170m", "bt470bg"))
                self.assertEqual(found["r_frame_rate"], "25/1")
                self.assertAlmostEqual(float(probe(name, "-show_format")["format"]["duration"]), 1)
        for name in ("out.mp4", "OUT.MOV"):
            data = Path(name).read_bytes()
            self.assertLess(data.index(b"moov"), data.index(b"mdat"))
            self.assertNotIn(b"moof", data)
        self.assertEqual(self.files(), ["OUT.MOV", "in.mkv", "out.mkv", "out.mp4", "out.webm"])

    def test_a_variable_rate_is_kept(self):
        for clip in (self.clip("in.mp4", *UNEVEN_RATE), self.clip("in.mkv", *UNEVEN_RATE)):
            self.assertGreater(np.ptp(np.diff(frame_times(clip))), 0.5)
            for output in ("out.mp4", "out.mkv", "out.webm"):
                with self.subTest(clip=clip, output=output):
                    self.assert_converts(clip, output)

    def test_an_edit_list_hides_the_start(self):
        ffmpeg(
            "-ss", 2, "-i", self.clip("whole.mp4", seconds=4, sounds=[4]), "-c", "copy", "in.mp4"
        )
        self.assert_converts("in.mp4")
        self.assertEqual(len(frame_times("out.mp4")), 50)
        self.assert_in_step("in.mp4", "out.mp4")

    def test_a_short_picture_with_a_long_sound(self):
        self.assert_converts(self.clip("in.mp4", seconds=0.4, sounds=[6]))

    def test_a_broadcast_joined_between_key_frames(self):
        data = Path(self.clip("whole.ts", "-c:v", "libx264", "-g", 10, seconds=2)).read_bytes()
        Path("in.ts").write_bytes(data[len(data) // 4 // 188 * 188 :])
        self.assertEqual(self.attempt("in.ts", "out.mp4").returncode, 0)
        self.assert_same_times("in.ts", "out.mp4")
        self.assert_same_frames("in.ts", "out.mp4")

    def test_two_recordings_joined_with_a_new_clock_and_size(self):
        first = self.clip("a.ts", "-c:v", "libx264", "-output_ts_offset", 500)
        second = self.clip("b.ts", "-c:v", "libx264", "-s", "96x96", "-aspect", 1)
        Path("in.ts").write_bytes(Path(first).read_bytes() + Path(second).read_bytes())
        self.assertEqual(self.attempt("in.ts", "out.mp4").returncode, 0)
        np.testing.assert_allclose(frame_times("out.mp4"), np.arange(50) / 25, atol=0.001)
        expected = np.concatenate([luma(first), luma(second, "pad=160:96:32:0")])
        self.assertGreater(psnr(expected, luma("out.mp4")), 35)

    def test_video_that_goes_on_in_another_stream_is_an_error(self):
        first = Path(self.clip("a.ts", "-c:v", "libx264")).read_bytes()
        for change in (
            ["-c:v", "libx264"],
            ["-mpegts_pmt_start_pid", 768, "-mpegts_service_id", 7],
        ):
            with self.subTest(change):
                second = Path(self.clip("b.ts", "-mpegts_start_pid", 512, *change)).read_bytes()
                Path("in.ts").write_bytes(first + second)
                self.refused("goes on in another video stream", "in.ts", "out.mp4")
                self.assert_same_frames("a.ts", "out.partial.mp4")
                Path("out.partial.mp4").unlink()

    def test_a_channel_that_starts_late_and_ends_late_is_no_sequel(self):
        late = ["-itsoffset", 0.5, "-i", self.clip("b.ts", seconds=2), "-map", 0, "-map", 1]
        programmes = ["-program", "st=0", "-program", "st=1"]
        ffmpeg("-i", self.clip("a.ts", "-q", 2), *late, *programmes, "-c", "copy", "in.ts")
        self.convert("in.ts", "out.mp4")
        self.assert_same_frames("a.ts", "out.mp4")

    def test_an_animated_avif_gives_its_frames_and_not_its_still(self):
        name = self.clip("in.avif", "-c:v", "libaom-av1", "-cpu-used", 8, seconds=0.4)
        self.assertIn("10 frames", self.convert(name, "out.mp4"))

    def test_one_frame(self):
        for output in ("out.mp4", "out.mkv", "out.webm"):
            self.assert_converts(self.clip("in.mp4", "-frames", 1), output)

    def test_an_odd_size_loses_its_last_row_and_column_in_every_frame(self):
        odd = f"{PICTURE},format=yuv444p,crop=159:95"
        self.assert_converts(self.clip("in.mkv", "-c:v", "ffv1", picture=odd), least_psnr=38)

    def test_each_turn_and_mirror(self):
        matrices = [(0, 1, -1, 0), (0, -1, 1, 0), (-1, 0, 0, -1), (-1, 0, 0, 1), (1, 0, 0, -1)]
        for matrix in [*matrices, (0, 1, 1, 0), (0, -1, -1, 0)]:
            with self.subTest(matrix):
                set_display_matrix(self.clip("in.mp4", seconds=0.2), *matrix)
                self.assert_converts("in.mp4")
                self.assertNotIn("side_data_list", video("out.mp4"))

    def test_anamorphic_video_keeps_its_shape(self):
        self.assert_converts(self.clip("in.mp4", "-vf", "setsar=4/3"))
        self.assertEqual(video("out.mp4")["sample_aspect_ratio"], "4:3")

    def test_the_levels_of_each_range_and_matrix(self):
        for matrix in ("bt709", "bt470bg"):
            for extent in ("tv", "pc"):
                with self.subTest(matrix=matrix, range=extent):
                    made = f"scale=out_color_matrix={matrix[:5]}:out_range={extent},format=yuv420p"
                    labels = [
                        "-colorspace",
                        matrix,
                        "-color_range",
                        extent,
                        "-movflags",
                        "write_colr",
                    ]
                    flat = f"{FLAT},format=rgb24"
                    self.clip("in.mp4", "-vf", made, *labels, seconds=0.2, picture=flat)
                    for output in ("out.mp4", "out.webm"):
                        self.convert("--overwrite", "in.mp4", output)
                        self.assert_is_flat_blue(output)

    def test_unusual_labels_still_label_vp9(self):
        labels = "scale=out_color_matrix=bt709,format=yuv420p"
        stream = "colormatrix=bt709:transfer=iec61966-2-1:colorprim=bt709"
        self.clip("in.mp4", "-vf", labels, "-x264-params", stream, picture=f"{FLAT},format=rgb24")
        self.convert("in.mp4", "out.webm")
        self.assert_is_flat_blue("out.webm")

    def test_fields_become_frames(self):
        twice = "testsrc2=size=160x96:rate=50"
        for order in ("top", "bottom"):
            with self.subTest(order):
                weave = ["-vf", f"tinterlace=interleave_{order}", "-top", int(order == "top")]
                weave += ["-c:v", "mpeg2video", "-q:v", 1, "-flags", "+ilme+ildct"]
                self.convert("--overwrite", self.clip("in.ts", *weave, picture=twice), "out.mp4")
                self.assertEqual(video("out.mp4")["field_order"], "progressive")
                np.testing.assert_allclose(frame_times("out.mp4"), np.arange(50) / 50, atol=0.001)
                truth, found = luma(self.clip("truth.y4m", picture=twice)), luma("out.mp4")
                swapped = found.reshape(25, 2, -1)[:, ::-1].reshape(found.shape)
                self.assertGreater(psnr(truth, found), psnr(truth, swapped) + 3)

    def test_a_long_still_in_a_broadcast_is_no_break(self):
        still = ["-vf", "select='not(between(t,1,13))'", "-fps_mode", "passthrough"]
        slow = "testsrc2=size=64x48:rate=5"
        clip = self.clip(
            "in.ts",
            *still,
            "-c:v",
            "libx264",
            "-bf",
            0,
            "-max_interleave_delta",
            0,
            seconds=15,
            picture=slow,
            sounds=[15],
        )
        self.assert_converts(clip, "out.mkv", least_psnr=30)
        self.assertAlmostEqual(len(sound("out.mkv")) / SOUND_RATE, 15, delta=0.1)

    def test_gray_and_flipped(self):
        self.convert(self.clip("in.mp4"), "out.mp4", "cudagray", "!", "cudavflip")
        self.assert_same_frames("in.mp4", "out.mp4", "vflip")
        self.assertLessEqual(np.ptp(pixels("out.mp4"), axis=3).max(), 1)

    def test_higher_quality_is_closer_and_larger(self):
        clip = self.clip("in.y4m", seconds=0.4)
        for extension in ("mp4", "webm", "jpg"):
            names = [f"{quality}.{extension}" for quality in (10, 75, 100)]
            for name in names:
                self.convert("--quality", Path(name).stem, clip, name)
            sizes = [Path(name).stat().st_size for name in names]
            scores = [psnr(luma(clip)[:1], luma(name)[:1]) for name in names]
            self.assertTrue(sizes[0] < sizes[1] < sizes[2], sizes)
            self.assertTrue(scores[0] + 3 < scores[1] < scores[2] - 1, scores)


class Light(Job):
    def hdr_clip(self):
        """HDR's reference white, 203 nits, which is 58% in PQ."""
        white = "nullsrc=size=128x72:rate=25,format=yuv420p10,geq=lum=573:cb=512:cr=512"
        display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
        options = f"log-level=none:master-display={display}:max-cll=1000,400"
        options += ":transfer=smpte2084:colorprim=bt2020:colormatrix=bt2020nc"
        white += ",setparams=color_trc=smpte2084:color_primaries=bt2020:colorspace=bt2020nc"
        return self.clip(
            "in.mp4", "-c:v", "libx265", "-x265-params", options, seconds=0.2, picture=white
        )

    def test_hdr_becomes_sdr(self):
        self.convert(self.hdr_clip(), "out.mp4")
        found = video("out.mp4")
        labels = [found[name] for name in ("color_space", "color_transfer", "color_primaries")]
        self.assertEqual((found["pix_fmt"], labels), ("yuv420p", ["bt709"] * 3))
        self.assertLessEqual(abs(luma("out.mp4") - (200 - 16) * 255 / 219).max(), 2)

    def test_hdr_is_kept_on_request(self):
        clip = self.hdr_clip()
        for output in ("out.mp4", "out.mkv", "out.webm"):
            with self.subTest(output):
                self.convert("--hdr", clip, output)
                found = video(output)
                self.assertEqual(found["pix_fmt"], "yuv420p10le")
                self.assertEqual(found["color_transfer"], "smpte2084")
                self.assertEqual(found["color_primaries"], "bt2020")
                light = {
                    name: value for each in found["side_data_list"] for name, value in each.items()
                }
                self.assertEqual(light["max_content"], 1000)
                self.assertEqual(np.divide(*map(float, light["max_luminance"].split("/"))), 1000)
                self.assert_same_times(clip, output)
                self.assert_same_frames(clip, output, least_psnr=45)

    def test_sdr_stays_h264_under_hdr(self):
        self.convert("--hdr", self.clip("in.mp4", seconds=0.2), "out.mp4")
        self.assertEqual(video("out.mp4")["codec_name"], "h264")


class Parts(Job):
    def test_start_is_exact_in_every_container(self):
        with_keys = ["-g", 12, "-sc_threshold", 0]
        kinds = {
            "in.mp4": with_keys,
            "open.mkv": [*with_keys, "-x264-params", "open-gop=1"],
            "refresh.mp4": [*with_keys, "-x264-params", "intra-refresh=1"],
            "uneven.mp4": [*with_keys, *UNEVEN_RATE],
            "in.ts": [*with_keys, "-c:v", "libx264"],
            "in.flv": [*with_keys, "-c:v", "libx264"],
            "in.avi": [*with_keys, "-c:v", "libx264"],
            "in.mpg": ["-c:v", "mpeg2video", "-bf", 2],
            "in.gif": [],
        }
        for name, arguments in kinds.items():
            clip = self.clip(name, *arguments, seconds=3)
            self.convert(clip, "all%d.ppm", "--overwrite")
            times = frame_times(clip) - frame_times(clip)[0]
            for start in (0.48, 1.45, 2.5):
                with self.subTest(name, start=start):
                    self.convert("--overwrite", "--start", start, clip, "one.ppm")
                    shown = np.count_nonzero(times <= start + 1e-6)
                    self.assertEqual(
                        Path("one.ppm").read_bytes(), Path(f"all{shown}.ppm").read_bytes()
                    )

    def test_a_part_of_interlaced_video_has_the_pixels_of_the_whole(self):
        weave = ["-vf", "tinterlace=interleave_top", "-top", 1, "-flags", "+ilme+ildct"]
        clip = self.clip("in.mp4", *weave, seconds=2, picture="testsrc2=size=160x96:rate=50")
        self.convert(clip, "all%d.pgm")
        self.assertIn(
            "10 frames", self.convert("--start", 1, "--duration", 0.2, clip, "part%d.pgm")
        )
        for index in range(1, 11):
            whole = Path(f"all{50 + index}.pgm").read_bytes()
            self.assertEqual(Path(f"part{index}.pgm").read_bytes(), whole, index)

    def test_start_and_duration_count_from_the_first_frame(self):
        clip = self.clip("in.ts", "-c:v", "libx264", "-c:a", "aac", seconds=4, sounds=[4])
        for output in ("out.mp4", "out.mkv", "out.webm"):
            with self.subTest(output):
                self.convert("--start", "0:01.2", "--duration", 2, clip, output)
                np.testing.assert_allclose(frame_times(output), np.arange(50) / 25, atol=0.001)
                self.assert_same_frames(clip, output, "trim=start_frame=30:end_frame=80")
                self.assert_in_step(clip, output, start=1.2)

    def test_duration_ends_a_clip_that_a_filter_makes(self):
        self.assertIn(
            "10 frames",
            self.convert("--duration", 0.4, self.picture("in.png"), "out.mp4", "imagefreeze"),
        )

    def test_a_size_that_no_video_has(self):
        self.refused("2 to 16384 pixels a side", "--size", "1x1", self.clip("in.mp4"), "out.mp4")

    def test_a_start_past_the_end(self):
        self.refused("in.mp4 ends before --start", "--start", 5, self.clip("in.mp4"), "out.mp4")
        self.assertEqual(self.files(), ["in.mp4"])

    def test_size_fits_inside(self):
        self.clip("in.mp4", "-vf", "setsar=3/2", seconds=0.2)
        sizes = {"100x100": (100, 40), "500x100": (250, 100), "80x": (80, 32), "x50": (124, 50)}
        for box, size in sizes.items():
            with self.subTest(box):
                self.convert("--overwrite", "--size", box, "in.mp4", "out.mp4")
                found = video("out.mp4")
                self.assertEqual((found["width"], found["height"]), size)
                self.assertEqual(found["sample_aspect_ratio"], "1:1")


@unittest.skipUnless(shutil.which("gst-launch-1.0"), "needs gst-launch-1.0")
class Elements(Job):
    def launch(self, *words):
        return subprocess.run(
            ["gst-launch-1.0", "-q", *words], capture_output=True, text=True, timeout=30
        )

    def test_the_second_video_stream(self):
        ffmpeg(
            "-i",
            self.clip("a.mp4"),
            "-i",
            self.clip("b.mp4", picture=FLAT),
            "-map",
            0,
            "-map",
            1,
            "in.mkv",
        )
        line = ["location=in.mkv", "!", "cudamediasink", "location=out.mp4"]
        self.assertEqual(self.launch("cudamediasrc", "stream=1", *line).returncode, 0)
        self.assert_same_frames("b.mp4", "out.mp4")
        self.assertIn(
            "last video stream of in.mkv is 1",
            self.launch("cudamediasrc", "stream=2", *line).stderr,
        )

    def test_sound_is_in_step_with_the_stream_that_is_read(self):
        late = ["-itsoffset", 0.6, "-i", self.clip("b.mp4"), "-map", 0, "-map", 1, "-c", "copy"]
        ffmpeg("-i", self.clip("a.mp4", seconds=2, sounds=[2]), *late, "in.mkv")
        line = ["cudamediasrc", "stream=1", "location=in.mkv", "!", "cudamediasink"]
        self.assertEqual(self.launch(*line, "location=out.mp4", "keep-from=in.mkv").returncode, 0)
        start = frame_times("in.mkv", "v:1")[0] - frame_times("in.mkv")[0]
        self.assert_in_step("in.mkv", "out.mp4", start=start)
        self.assertIn("is being read", self.launch(*line, "location=in.mkv").stderr)

    def test_another_encoder(self):
        source = ["cudamediasrc", f"location={self.clip('in.mp4')}", "!", "cudamediasink"]
        for encoder, name, codec in [
            ("vp8enc deadline=1 target-bitrate=2000000", "out.webm", "vp8"),
            ("jpegenc quality=98", "out.mkv", "mjpeg"),
            ("x264enc bitrate=1000 ! h264parse", "out.mov", "h264"),
        ]:
            with self.subTest(encoder):
                result = self.launch(*source, f"location={name}", f"encoder={encoder}")
                self.assertEqual((result.returncode, result.stderr), (0, ""))
                self.assertEqual([each["codec_name"] for each in streams(name)], [codec])
                self.assert_same_times("in.mp4", name)
                self.assert_same_frames("in.mp4", name, least_psnr=30)
        for encoder, words in [
            ("x264enc", "cannot hold"),
            ("nosuch", "no encoder"),
            ("vorbisenc", ""),
        ]:
            result = self.launch(*source, "location=bad.webm", f"encoder={encoder}")
            self.assertEqual(result.returncode != 0 and words in result.stderr, True, result.stderr)
        self.assertNotIn("bad", "".join(self.files()))

    def test_gst_launch_ends_on_bad_input(self):
        Path("text.mp4").write_text("This is no video. " * 100)
        ffmpeg("-f", "lavfi", "-t", 1, "-i", "sine", "sound.mp4")
        data = Path(self.clip("whole.mp4", "-movflags", "faststart", seconds=0.2)).read_bytes()
        Path("cut.mp4").write_bytes(data[:-100])
        for name in ("text.mp4", "sound.mp4", "cut.mp4") * 3:
            for sink in (["fakesink"], ["cudamediasink", "location=out.mp4"]):
                result = self.launch("cudamediasrc", f"location={name}", "!", *sink)
                self.assertNotEqual(result.returncode, 0)
                self.assertIn(name, result.stderr)
        self.assertNotIn("out.mp4", self.files())


if __name__ == "__main__":
    unittest.main()
