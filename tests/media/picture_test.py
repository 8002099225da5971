"""The command's pictures, against those that FFmpeg and Pillow read."""

import io
import unittest
from pathlib import Path

import numpy as np
from judge import Job, ffmpeg, frame_times, luma, pixels, psnr, video
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

ORIENTATION, MAKE, ARTIST, CAMERA, PLACE = 0x112, 0x10F, 0x13B, 0x8769, 0x8825
TAKEN_AT, MAKER_NOTE = 0x9003, 0x927C
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def noise(*shape, sample="u1"):
    return np.random.default_rng(1).integers(0, np.iinfo(sample).max + 1, shape).astype(sample)


def ramps():
    rows, columns = np.mgrid[:48, :64]
    return Image.fromarray(np.dstack([4 * columns, 5 * rows, 2 * (rows + columns)]).astype("u1"))


def seen(file, mode="RGB"):
    with Image.open(file) as image:
        return np.array(ImageOps.exif_transpose(image).convert(mode)).astype(int)


class Pixels(Job):
    def test_lossless_formats_come_through_exactly(self):
        kinds = {
            "png": [
                "rgb24",
                "rgba",
                "gray",
                "ya8",
                "pal8",
                "monob",
                "rgb48be",
                "rgba64be",
                "gray16be",
            ],
            "bmp": ["bgr24", "bgra", "pal8"],
            "tiff": ["rgb24", "rgba", "gray16le", "rgb48le", "pal8"],
            "webp": ["bgra"],
            "ppm": ["rgb24", "rgb48be"],
            "pgm": ["gray", "gray16be"],
            "pbm": ["monow"],
        }
        Path("noise.raw").write_bytes(noise(21, 35, 4, sample=">u2").tobytes())
        raw = ["-f", "rawvideo", "-pix_fmt", "rgba64be", "-s", "35x21", "-i", "noise.raw"]
        for extension, formats in kinds.items():
            for pixel_format in formats:
                with self.subTest(extension, format=pixel_format):
                    name = f"in.{extension}"
                    ffmpeg(*raw, "-pix_fmt", pixel_format, "-lossless", 1, "-update", 1, name)
                    self.convert("--overwrite", name, "out.png")
                    is_deep = pixel_format.endswith(("be", "le"))
                    read_as = "rgba64be" if is_deep else "rgba"
                    np.testing.assert_array_equal(pixels("out.png", read_as), pixels(name, read_as))
                    if extension == "png" and pixel_format not in ("ya8", "pal8", "monob"):
                        self.assertEqual(video("out.png")["pix_fmt"], pixel_format)

    def test_ppm_and_pgm_keep_their_depth(self):
        for name, pixel_format in [
            ("a.ppm", "rgb24"),
            ("b.ppm", "rgb48be"),
            ("c.pgm", "gray"),
            ("d.pgm", "gray16be"),
        ]:
            self.convert(
                self.picture(name, "-vf", "scale=35:21", "-pix_fmt", pixel_format), f"out-{name}"
            )
            self.assertEqual(Path(f"out-{name}").read_bytes(), Path(name).read_bytes())

    def test_each_kind_of_jpeg(self):
        kinds = [("RGB", {"subsampling": sampling}) for sampling in (0, 1, 2)]
        for mode, options in [*kinds, ("RGB", {"progressive": True}), ("L", {}), ("CMYK", {})]:
            with self.subTest(mode, **options):
                ramps().convert(mode).save("in.jpg", quality=95, **options)
                for output, least in (("out.png", 42), ("out.jpg", 38)):
                    self.convert("--overwrite", "in.jpg", output)
                    self.assertGreater(psnr(seen("in.jpg")[None], seen(output)[None]), least)

    def test_each_orientation_is_applied_and_not_kept(self):
        for extension in ("jpg", "png", "webp", "tiff"):
            for value in range(1, 9):
                with self.subTest(extension, orientation=value):
                    exif = Image.Exif()
                    exif[ORIENTATION] = value
                    ramps().save(
                        f"in.{extension}",
                        exif=exif,
                        **({"quality": 95} if extension != "tiff" else {}),
                    )
                    self.convert("--overwrite", f"in.{extension}", "out.jpg")
                    upright = ramps()
                    upright.info["exif"] = exif.tobytes()
                    expected = np.array(ImageOps.exif_transpose(upright)).astype(int)
                    self.assertGreater(psnr(expected[None], seen("out.jpg")[None]), 33)

    def test_alpha_is_kept_or_blended_over_white_even_through_gray(self):
        colours = noise(16, 16, 4)
        colours[..., :3] = colours[..., :1]
        Image.fromarray(colours).save("in.png")
        alpha = colours[..., 3:] / 255
        for filters in ([], ["cudagray"]):
            self.convert("--overwrite", "in.png", "out.png", *filters)
            np.testing.assert_array_equal(seen("out.png", "RGBA"), colours)
            self.convert("--overwrite", "in.png", "out.ppm", *filters)
            self.assertLess(
                abs(seen("out.ppm") - (colours[..., :3] * alpha + 255 * (1 - alpha))).max(), 1
            )
        Image.new("RGBA", (32, 32), (200, 0, 0, 0)).save("clear.png")
        for output in ("out.jpg", "out.mp4", "out.pgm"):
            self.convert("clear.png", output, "cudagray")
            self.assertGreaterEqual(pixels(output).min(), 254, output)

    def test_a_video_gives_its_first_frame_with_square_pixels(self):
        self.assertIn("1 frame ", self.convert(self.clip("in.mp4", "-vf", "setsar=2"), "out.png"))
        height, width, _ = seen("out.png").shape
        self.assertAlmostEqual(width / height, 320 / 96)
        self.assertGreater(psnr(luma("in.mp4", f"scale={width}:{height}")[:1], luma("out.png")), 30)

    def test_a_pattern_numbers_the_frames_from_one(self):
        clip = self.clip("in.mp4", seconds=0.12)
        Path("50%d").mkdir()
        self.convert(clip, "50%d/a%s%d.png")
        self.convert(clip, "50%d/b%04d.JPG")
        names = ["a%s1.png", "a%s2.png", "a%s3.png", "b0001.JPG", "b0002.JPG", "b0003.JPG"]
        self.assertEqual(self.files("50%d"), names)
        self.assertGreater(psnr(luma(clip)[2:], seen("50%d/b0003.JPG", "L")[None, ..., None]), 33)

    def test_a_picture_makes_a_video_of_one_frame(self):
        ramps().save("in.png")
        self.convert("in.png", "out.mp4")
        self.assertEqual(len(frame_times("out.mp4")), 1)
        self.assertGreater(psnr(seen("in.png")[None], pixels("out.mp4")), 35)

    def test_the_contents_count_and_not_the_name(self):
        ramps().save("really-png.jpg", "PNG")
        ramps().save("no-extension", "JPEG", quality=95)
        for name in ("really-png.jpg", "no-extension"):
            self.convert("--overwrite", name, "out.png")
            self.assertGreater(psnr(seen(name)[None], seen("out.png")[None]), 42)

    def test_what_would_be_read_wrongly_is_refused(self):
        ramps().save("in.tiff", compression="jpeg")
        self.refused("TIFF with JPEG", "in.tiff", "out.png")
        self.refused("animated WebP", self.clip("in.webp", seconds=0.2), "out.png")


class Details(Job):
    def phone_photo(self):
        """With a thumbnail and a place inside, and a second picture and a video after it."""
        exif = Image.Exif()
        exif.update({MAKE: "Acme", ARTIST: "Nobody", ORIENTATION: 6})
        exif[CAMERA] = {TAKEN_AT: "2021:03:04 05:06:07", MAKER_NOTE: b"secret note"}
        exif[PLACE] = {1: "N", 2: (48.0, 51.0, 27.0)}
        small = io.BytesIO()
        ramps().resize((8, 6)).save(small, "JPEG")
        data = bytearray(exif.tobytes())
        order = "big" if data[6:8] == b"MM" else "little"

        def words(*pairs):
            return b"".join(value.to_bytes(size, order) for value, size in pairs)

        link = 16 + 12 * int.from_bytes(data[14:16], order)
        data[link : link + 4] = words((len(data) - 6, 4))
        where = [(0x201, len(data) - 6 + 30), (0x202, len(small.getvalue()))]
        entries = b"".join(words((tag, 2), (4, 2), (1, 4), (value, 4)) for tag, value in where)
        data += words((2, 2)) + entries + words((0, 4)) + small.getvalue()
        ramps().save("in.jpg", exif=bytes(data), icc_profile=PROFILE)
        with open("in.jpg", "ab") as file:
            file.write(small.getvalue() + Path(self.clip("motion.mp4", seconds=0.2)).read_bytes())
        return "in.jpg"

    def test_camera_data_is_kept_but_nothing_that_shows_or_places_the_original(self):
        photo = self.phone_photo()
        for output in ("out.jpg", "out.png"):
            with self.subTest(output):
                self.assertIn("1 frame ", self.convert(photo, output))
                with Image.open(output) as image:
                    exif = image.getexif()
                    self.assertEqual((image.size, image.info["icc_profile"]), ((48, 64), PROFILE))
                self.assertEqual(dict(exif).keys() - {CAMERA}, {MAKE, ARTIST})
                self.assertEqual(exif[MAKE], "Acme")
                self.assertEqual(exif.get_ifd(CAMERA), {TAKEN_AT: "2021:03:04 05:06:07"})
                data = Path(output).read_bytes()
                self.assertEqual(data.count(b"\xff\xd8\xff"), output == "out.jpg")
                self.assertNotIn(b"ftyp", data)
        self.assertIn("1 frame ", self.convert(photo, "each%d.png"))

    def test_no_tags_keeps_the_colour_profile(self):
        self.convert("--no-tags", self.phone_photo(), "out.jpg")
        with Image.open("out.jpg") as image:
            self.assertEqual((dict(image.getexif()), image.info["icc_profile"]), ({}, PROFILE))

    def test_a_gray_picture_loses_a_profile_for_colour(self):
        for output in ("out.jpg", "out.png"):
            self.convert(self.phone_photo(), output, "cudagray")
            with Image.open(output) as image:
                self.assertEqual((image.mode, image.info.get("icc_profile")), ("L", None))

    def test_the_profile_of_any_format_is_kept(self):
        for name in ("in.png", "in.webp", "in.tiff"):
            ramps().save(name, icc_profile=PROFILE)
            self.convert("--overwrite", name, "out.png")
            with Image.open("out.png") as image:
                self.assertEqual(image.info.get("icc_profile"), PROFILE, name)

    def test_the_title_of_a_png_is_kept(self):
        text = PngImagePlugin.PngInfo()
        written = {"Title": "Zwölf", "Author": "十二", "XML:com.adobe.xmp": "<exif:GPSLatitude/>"}
        for key, value in written.items():
            text.add_text(key, value)
        ramps().save("in.png", pnginfo=text)
        self.convert("in.png", "out.png")
        with Image.open("out.png") as image:
            self.assertEqual(image.text, {"Title": "Zwölf", "Author": "十二"})


if __name__ == "__main__":
    unittest.main()
