"""What the command takes over from its input: sound, subtitles, chapters and tags, and no more."""

import unittest
from pathlib import Path

from judge import SOUND_RATE, Job, ffmpeg, frame_times, probe, sound, streams, subtitles, tags

OUTPUTS = ("out.mp4", "out.mov", "out.mkv", "out.webm")
LINES = [(0.2, 0.8, "One < two & three"), (1.0, 1.6, "Zwölf\n十二"), (2.0, 2.9, "Last")]


def codecs(file, kind):
    return [stream["codec_name"] for stream in streams(file, kind)]


def packets(file):
    return ffmpeg("-i", file, "-map", "0:a:0", "-c", "copy", "-f", "data", "-")


class Sound(Job):
    def test_it_is_copied_where_it_fits_and_converted_where_not(self):
        cases = {
            ("in.mp4", "aac"): ["aac", "aac", "aac", "opus"],
            ("in.ts", "aac"): ["aac", "aac", "aac", "opus"],
            ("in.mkv", "ac3"): ["ac3", "ac3", "ac3", "opus"],
            ("in.mkv", "libvorbis"): ["aac", "aac", "vorbis", "vorbis"],
            ("in.mkv", "libopus"): ["opus", "aac", "opus", "opus"],
            ("in.wmv", "wmav2"): ["aac", "aac", "wmav2", "opus"],
            ("in.avi", "adpcm_ms"): ["aac", "aac", "adpcm_ms", "opus"],
            ("in.avi", "pcm_u8"): ["aac", "pcm_u8", "pcm_u8", "opus"],
        }
        for (name, codec), expected in cases.items():
            clip = self.clip(name, "-c:a", codec, seconds=2, sounds=[2])
            for output, kept in zip(OUTPUTS, expected, strict=True):
                with self.subTest(name, codec=codec, output=output):
                    self.convert("--overwrite", clip, output)
                    self.assertEqual(codecs(output, "audio"), [kept])
                    self.assert_same_times(clip, output)
                    self.assert_in_step(clip, output)
                    self.assertAlmostEqual(len(sound(output)) / SOUND_RATE, 2, delta=0.1)

    def test_a_copy_has_the_same_bytes(self):
        self.convert(self.clip("in.mp4", sounds=[1]), "out.mp4")
        self.assertEqual(packets("out.mp4"), packets("in.mp4"))

    def test_surround_keeps_its_channels(self):
        clip = self.clip("in.mkv", "-c:a", "ac3", "-ac", 6, "-ar", 32000, sounds=[1])
        self.convert(clip, "out.webm")
        self.assertEqual(streams("out.webm", "audio")[0]["channels"], 6)
        self.assert_in_step(clip, "out.webm")

    def test_two_sounds_shorter_and_longer_than_the_picture(self):
        names = ["-metadata:s:a:0", "language=deu", "-metadata:s:a:1", "language=jpn"]
        clip = self.clip("in.mp4", *names, seconds=2, sounds=[1, 5])
        for output in OUTPUTS:
            with self.subTest(output):
                self.convert(clip, output)
                found = [stream["tags"]["language"] for stream in streams(output, "audio")]
                self.assertEqual([name[0] in "dg" for name in found], [True, False])
                self.assertEqual(found[1], "jpn")
                for index, seconds in enumerate([1, 2]):
                    self.assert_in_step(clip, output, index)
                    self.assertAlmostEqual(
                        len(sound(output, index)) / SOUND_RATE, seconds, delta=0.05
                    )

    def test_a_late_picture_and_a_late_sound(self):
        whole = self.clip("whole.mp4", seconds=2, sounds=[3])
        for late, early in (("v", "a"), ("a", "v")):
            for name in ("in.mp4", "in.mkv"):
                parts = ["-map", f"0:{early}", "-map", f"1:{late}", "-c", "copy"]
                ffmpeg("-i", whole, "-itsoffset", 0.7, "-i", whole, *parts, name)
                for output in OUTPUTS:
                    with self.subTest(name, late=late, output=output):
                        self.convert("--overwrite", name, output)
                        self.assertEqual(frame_times(output)[0], 0)
                        self.assert_in_step(name, output)

    def test_only_the_videos_own_channel(self):
        channels = ["-map", 0, "-program", "st=0:st=1", "-program", "st=2:st=3"]
        self.convert(self.clip("in.ts", *channels, sounds=[1, 1]), "out.mkv")
        self.assertEqual(len(streams("out.mkv", "audio")), 1)
        self.assert_in_step("in.ts", "out.mkv")

    def test_no_sound(self):
        self.convert("--no-sound", self.clip("in.mp4", sounds=[1]), "out.mp4")
        self.assertEqual(codecs("out.mp4", None), ["h264"])


class Words(Job):
    def subtitled(self, name, codec, lines=LINES):
        def clock(seconds):
            return f"00:00:{seconds:06.3f}".replace(".", ",")

        blocks = [f"1\n{clock(start)} --> {clock(end)}\n{text}\n\n" for start, end, text in lines]
        Path("in.srt").write_text("".join(blocks), encoding="utf-8")
        parts = ["-i", self.clip("plain.mp4", seconds=3), "-i", "in.srt", "-c:v", "copy"]
        ffmpeg(*parts, "-c:s", codec, "-metadata:s:s", "language=jpn", name)
        return name

    def test_subtitles_go_into_every_container(self):
        for name, codec in (("in.mkv", "subrip"), ("styled.mkv", "ass"), ("in.mp4", "mov_text")):
            clip = self.subtitled(name, codec)
            for output in OUTPUTS:
                with self.subTest(name, output=output):
                    self.convert("--overwrite", clip, output)
                    self.assertEqual(subtitles(output), LINES)
                    self.assertEqual(streams(output, "subtitle")[0]["tags"]["language"], "jpn")

    def test_subtitles_are_cut_to_the_span(self):
        for output in OUTPUTS:
            self.convert(
                "--start", 1.2, "--duration", 1, self.subtitled("in.mkv", "subrip"), output
            )
            self.assertEqual(subtitles(output), [(0, 0.4, LINES[1][2]), (0.8, 1, "Last")], output)

    def test_subtitles_that_overlap_are_joined_in_an_mp4(self):
        lines = [(0.1, 1.5, "A"), (0.5, 1, "B"), (1.6, 1.9, "C")]
        self.convert(self.subtitled("in.mkv", "subrip", lines), "out.mp4")
        joined = [(0.1, 0.5, "A"), (0.5, 1, "A\nB"), (1, 1.5, "A"), (1.6, 1.9, "C")]
        self.assertEqual(subtitles("out.mp4"), joined)

    def test_a_stream_that_cannot_be_kept_is_named(self):
        data = Path(self.subtitled("text.mkv", "subrip")).read_bytes()
        Path("in.mkv").write_bytes(data.replace(b"S_TEXT/UTF8", b"S_HDMV/PGS\0"))
        result = self.attempt("in.mkv", "out.mp4")
        self.assertEqual(result.returncode, 0)
        self.assertIn("the subtitles in stream 1 (hdmv_pgs_subtitle, jpn)", result.stderr)
        self.assertEqual(codecs("out.mp4", None), ["h264"])

    def test_chapters_are_cut_to_the_span(self):
        marks = [
            f"[CHAPTER]\nTIMEBASE=1/1\nSTART={at}\nEND={at + 1}\ntitle=No. {at}\n"
            for at in range(3)
        ]
        Path("marks.txt").write_text(";FFMETADATA1\n" + "".join(marks))
        ffmpeg("-i", self.clip("plain.mp4", seconds=3), "-i", "marks.txt", "-c", "copy", "in.mkv")
        for output in ("out.mkv", "out.mp4"):
            self.convert("--start", 1.4, "in.mkv", output)
            chapters = probe(output, "-show_chapters")["chapters"]
            found = [(float(each["start_time"]), each["tags"]["title"]) for each in chapters]
            self.assertEqual(found, [(0, "No. 1"), (0.6, "No. 2")])

    def tagged(self):
        self.kept = {"title": "<Ünï> & co", "artist": "Nobody", "date": "2021-03-04"}
        self.kept["creation_time"] = "2021-03-04T05:06:07.000000Z"
        written = {**self.kept, "location": "+48.8577+002.2950/"}
        metadata = [word for item in written.items() for word in ("-metadata", "=".join(item))]
        parts = [
            "-i",
            self.clip("plain.mp4"),
            "-i",
            self.picture("cover.png"),
            "-map",
            0,
            "-map",
            1,
        ]
        ffmpeg(*parts, "-c", "copy", "-disposition:v:1", "attached_pic", *metadata, "in.mp4")
        self.assertIn("location", tags("in.mp4"))
        self.assertEqual(codecs("in.mp4", None), ["h264", "png"])
        return "in.mp4"

    def test_tags_are_kept_but_not_the_place_or_the_cover(self):
        clip = self.tagged()
        for output in OUTPUTS:
            with self.subTest(output):
                self.convert(clip, output)
                found = tags(output)
                self.assertEqual({name: found.get(name) for name in self.kept}, self.kept)
                self.assertNotIn("48.85", str(found))
                self.assertEqual(len(streams(output)), 1)
                self.assertNotIn(b"PNG", Path(output).read_bytes())

    def test_no_tags(self):
        self.convert("--no-tags", self.tagged(), "out.mp4")
        self.assertFalse(set(self.kept) & set(tags("out.mp4")))


if __name__ == "__main__":
    unittest.main()
