"""HTTP and RTSP, from servers that the tests start on loopback."""

import http.server
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import unittest
from pathlib import Path

import numpy as np
from judge import COMMAND, STATE_THEIR_SIZE, Job, ffmpeg, frame_times, pixels, streams

NOISE = "nullsrc=size=160x96:rate=25,geq=random(1)*255:128:128"
UNSEEKABLE = ("plain", "unsized", "chunks")
SHOW_ANY_CUT = ("in.mp4", "in.mkv", "in.avi")


class Handler(http.server.BaseHTTPRequestHandler):
    """The path is /MANNER/FILE."""

    def do_GET(self):
        _, manner, name = self.path.split("?")[0].split("/")
        self.server.asked_for.add(name)
        if not Path(name).exists():
            self.send_error(404)
        elif manner == "camera":
            self.send_camera(Path(name).read_bytes())
        elif manner in (
            "unsized",
            "unsized-1.1",
            "offers-ranges",
            "chunks",
            "drops-chunks",
            "endless",
        ):
            self.send_unsized(manner, Path(name).read_bytes())
        else:
            self.send_file(manner, Path(name).read_bytes())

    def send_file(self, manner, data):
        start = (
            int(self.headers.get("Range", "bytes=0-")[6:].split("-")[0])
            if manner == "ranges"
            else 0
        )
        self.send_response(206 if manner == "ranges" else 200)
        if manner == "ranges":
            self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
        self.send_header("Content-Length", str(len(data) - start))
        self.end_headers()
        while manner == "slow" and len(data) > 1000:
            time.sleep(0.2)
            self.wfile.write(data[: len(data) // 3])
            data = data[len(data) // 3 :]
        self.wfile.write(data[: len(data) // 2] if manner in ("stalls", "drops") else data[start:])
        if manner == "stalls":
            self.server.is_over.wait()

    def send_unsized(self, manner, data):
        self.protocol_version = "HTTP/1.0" if manner == "unsized" else "HTTP/1.1"
        self.send_response(200)
        if manner == "offers-ranges":
            self.send_header("Accept-Ranges", "bytes")
        if manner.endswith("chunks"):
            self.send_header("Transfer-Encoding", "chunked")
            parts = [data[:10], data[10:], b""]
            data = b"".join(b"%x\r\n%b\r\n" % (len(part), part) for part in parts)
        self.end_headers()
        self.wfile.write(data[: len(data) // 2] if manner == "drops-chunks" else data)
        while manner == "endless" and not self.server.is_over.wait(0.01):
            self.wfile.write(data)

    def send_camera(self, jpeg):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=frame")
        self.end_headers()
        head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
        while not self.server.is_over.wait(0.1):
            self.wfile.write(head.encode() + jpeg + b"\r\n")

    def log_message(self, *_):
        pass


class Served(Job):
    def setUp(self):
        super().setUp()
        os.environ["no_proxy"] = "127.0.0.1"

    def launch(self, location):
        line = [
            "cudamediasrc",
            "timeout=1",
            f"location={location}",
            "!",
            "cudamediasink",
            "location=out.mp4",
        ]
        result = subprocess.run(
            ["gst-launch-1.0", "-q", *line], capture_output=True, text=True, timeout=20
        )
        self.assertNotEqual(result.returncode, 0)
        self.assertNotIn("out.mp4", self.files())
        return result.stderr

    def record(self, location, output="out.mp4"):
        """Returns the process once some frames are on the disk."""
        process = subprocess.Popen([COMMAND, location, output], stdout=subprocess.PIPE, text=True)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        partial = Path(output.replace(".", ".partial."))
        while process.poll() is None and not partial.exists():
            time.sleep(0.05)
        size = 0
        while process.poll() is None and size == 0:
            before = partial.stat().st_size
            time.sleep(0.7)
            size = before and partial.stat().st_size - before
        return process

    def assert_is_the_flat_picture(self, file):
        ffmpeg("-xerror", "-i", file, "-f", "null", "-")
        self.assertGreater(len(frame_times(file)), 3)
        self.assertLessEqual(abs(pixels(file) - [0x30, 0x70, 0xC0]).max(), 5)


class Http(Served):
    def setUp(self):
        super().setUp()
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.is_over = threading.Event()
        server.asked_for = self.asked_for = set()
        server.handle_error = lambda *_: None  # A client may hang up.
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        for cleanup in (server.server_close, server.shutdown, server.is_over.set):
            self.addCleanup(cleanup)
        self.root = f"http://127.0.0.1:{server.server_port}"

    def test_a_file_comes_whole_and_without_sound(self):
        for manner, name in (("ranges", "in.mp4"), ("plain", "in.mkv")):
            self.clip(name, "-g", 12, seconds=2, sounds=[2])
            self.assertIn(
                "no sound", self.convert("--overwrite", f"{self.root}/{manner}/{name}", "out.mp4")
            )
            self.assert_same_times(name, "out.mp4")
            self.assert_same_frames(name, "out.mp4")
            self.assertEqual(len(streams("out.mp4")), 1)
            self.convert("--overwrite", "--start", 1.2, f"{self.root}/{manner}/{name}", "out.mp4")
            self.assert_same_frames(name, "out.mp4", "trim=start_frame=30")

    def test_a_video_needs_no_ranges_and_no_length(self):
        for name, arguments in {**STATE_THEIR_SIZE, "in.ts": [], "in.gif": []}.items():
            self.clip(name, *arguments, sounds=[] if name == "in.gif" else [2], picture=NOISE)
            for manner in UNSEEKABLE + (("unsized-1.1",) if name in SHOW_ANY_CUT else ()):
                with self.subTest(name, manner=manner):
                    address = f"{self.root}/{manner}/{name}"
                    self.assertIn("25 frames", self.convert("--overwrite", address, "out.mp4"))

    def test_a_cut_video_gives_its_frames_and_then_an_error(self):
        for name, arguments in STATE_THEIR_SIZE.items():
            data = Path(self.clip(name, *arguments, seconds=3, picture=NOISE)).read_bytes()
            Path(name).write_bytes(data[: len(data) * 2 // 3])
            for manner in ("ranges", *UNSEEKABLE, *(["offers-ranges"] if name == "in.mkv" else [])):
                with self.subTest(name, manner=manner):
                    result = self.attempt(f"{self.root}/{manner}/{name}", "out.mp4")
                    self.assertIn(f"{name} is cut short", result.stderr)
                    self.assertEqual((result.returncode, Path("out.mp4").exists()), (1, False))
                    self.assertEqual(len(frame_times("out.partial.mp4")), len(frame_times(name)))
                    Path("out.partial.mp4").unlink()

    def test_an_mp4_with_its_index_last(self):
        name = self.clip("in.mp4", "-g", 1, "-qp", 5, seconds=2, sounds=[2])
        self.assertGreater(Path(name).stat().st_size, 200_000)  # More than is buffered.
        for manner in ("ranges", *UNSEEKABLE):
            with self.subTest(manner):
                self.convert("--overwrite", f"{self.root}/{manner}/{name}", "out.mp4")
                self.assert_same_frames(name, "out.mp4")

    def test_a_slow_server_is_not_called_silent(self):
        line = f"cudamediasrc timeout=1 location={self.root}/slow/{self.clip('in.mp4')}"
        line += " ! cudamediasink location=out.mp4"
        subprocess.run(["gst-launch-1.0", "-q", *line.split()], check=True, timeout=60)
        self.assert_same_frames("in.mp4", "out.mp4")

    def test_a_picture(self):
        name = self.picture("in.png", "-pix_fmt", "rgb24")
        for manner in UNSEEKABLE:
            with self.subTest(manner):
                self.convert("--overwrite", f"{self.root}/{manner}/{name}?a=b", "out.png")
                np.testing.assert_array_equal(pixels("out.png"), pixels("in.png"))

    def test_each_kind_of_picture_reads_as_from_a_file(self):
        large = "testsrc2=size=640x480,noise=alls=60"
        for extension in ("png", "jpg", "tiff", "bmp", "webp"):
            name = self.picture(f"in.{extension}", picture=large)
            self.convert("--overwrite", name, "local.png")
            for manner in UNSEEKABLE:
                with self.subTest(name, manner=manner):
                    self.convert("--overwrite", f"{self.root}/{manner}/{name}?a=b", "out.png")
                    np.testing.assert_array_equal(pixels("out.png"), pixels("local.png"))

    def test_a_cut_picture(self):
        for name in (self.picture("in.png"), self.picture("in.jpg")):
            data = Path(name).read_bytes()
            Path(name).write_bytes(data[: len(data) * 2 // 3])
            for manner in UNSEEKABLE:
                with self.subTest(name, manner=manner):
                    self.refused("cut short", f"{self.root}/{manner}/{name}", "out.png")

    def test_jpegs_without_end_give_their_first(self):
        address = f"{self.root}/endless/{self.picture('in.jpg')}"
        self.assertIn("1 frame ", self.convert(address, "out.png"))

    def test_an_error_names_the_cause_and_no_secret(self):
        address = self.root.replace("//", "//me:secret@") + "/plain/missing.mp4?key=secret"
        self.assertNotIn("secret", self.refused("404", address, "out.mp4"))
        self.refused("certificate", self.root.replace("http", "https") + "/plain/in.mp4", "out.mp4")
        with socket.socket() as unheard:
            unheard.bind(("127.0.0.1", 0))
            address = f"http://127.0.0.1:{unheard.getsockname()[1]}/in.mp4"
            self.refused("Connection refused", address, "out.mp4")
            self.assertIn("Connection refused", self.launch(address))

    def test_nothing_that_a_playlist_names_is_fetched(self):
        for name in ("list.m3u8", "list.mpd"):
            self.refused("is a playlist", f"{self.root}/ranges/{self.clip(name)}", "out.mp4")
        self.assertEqual(self.asked_for, {"list.m3u8", "list.mpd"})

    def test_a_camera_is_no_playlist_whatever_its_name(self):
        address = self.root.replace("http", "rtsp") + "/live.sdp"  # It speaks no RTSP.
        self.assertNotIn("playlist", self.refused(address, address, "out.mp4"))

    def test_a_server_that_stalls_or_hangs_up(self):
        for name in ("in.ts", "in.mkv"):
            self.clip(name, "-c:v", "libx264", seconds=14, picture=NOISE)
            self.assertIn("has sent nothing for 1 s", self.launch(f"{self.root}/stalls/{name}"))
            for manner in ("drops", "drops-chunks"):
                address = f"{self.root}/{manner}/{name}"
                self.assertRegex(self.launch(address), f"sent {address}|{name} is cut short")
                self.assertGreater(len(frame_times("out.partial.mp4")), 100)

    def test_a_web_camera_is_timed_by_arrival(self):
        flat = self.picture("flat.jpg", picture="color=c=0x3070c0:size=160x96")
        process = self.record(f"{self.root}/camera/{flat}")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(20), 0)
        self.assert_is_the_flat_picture("out.mp4")
        self.assertGreater(np.median(np.diff(frame_times("out.mp4"))), 0.08)

    def test_a_web_cameras_times_do_not_depend_on_when_its_frames_are_taken(self):
        flat = self.picture("flat.jpg", picture="color=c=0x3070c0:size=160x96")
        line = f"cudamediasrc location={self.root}/camera/{flat}"
        line += " ! identity sleep-time=300000 eos-after=8 ! cudamediasink location=out.mp4"
        subprocess.run(["gst-launch-1.0", "-q", *line.split()], check=True, timeout=60)
        self.assertLess(np.median(np.diff(frame_times("out.mp4"))), 0.2)


class Rtsp(Served):
    def setUp(self):
        super().setUp()
        # The server is the system's, whichever GStreamer is under test.
        own = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
        script = [sys.executable, Path(__file__).with_name("rtsp_server.py")]
        self.server = subprocess.Popen(script, stdout=subprocess.PIPE, text=True, env=own)
        self.addCleanup(self.server.communicate)
        self.addCleanup(self.server.kill)
        self.root = f"rtsp://127.0.0.1:{int(self.server.stdout.readline())}"

    def test_duration_ends_a_recording(self):
        for codec in ("h264", "jpeg"):
            self.assertIn(
                "no sound", self.convert("--duration", 0.98, f"{self.root}/{codec}", f"{codec}.mp4")
            )
            self.assert_is_the_flat_picture(f"{codec}.mp4")
            np.testing.assert_allclose(frame_times(f"{codec}.mp4"), np.arange(25) / 25, atol=0.001)

    def test_a_live_source_gives_one_picture(self):
        self.assertIn("1 frame ", self.convert(f"{self.root}/h264", "out.png"))

    def test_an_interrupt_ends_a_recording_under_its_real_name(self):
        process = self.record(f"{self.root}/h264")
        process.send_signal(signal.SIGINT)
        self.assertEqual((process.wait(20), self.files()), (0, ["out.mp4"]))
        self.assert_is_the_flat_picture("out.mp4")

    def test_a_killed_recording_is_playable(self):
        for extension in ("mp4", "mkv", "webm"):
            with self.subTest(extension):
                process = self.record(f"{self.root}/h264", f"out.{extension}")
                process.kill()
                process.wait()
                self.assert_is_the_flat_picture(f"out.partial.{extension}")
                self.convert(f"out.partial.{extension}", f"saved.{extension}")

    def test_a_server_that_stalls(self):
        process = self.record(f"{self.root}/h264", "kept.mp4")
        self.server.send_signal(signal.SIGSTOP)
        self.assertIn("has sent nothing for 1 s", self.launch(f"{self.root}/h264"))
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(5), 0)
        self.assert_is_the_flat_picture("kept.mp4")

    def test_a_stream_that_is_not_there(self):
        self.refused("404", f"{self.root}/missing", "out.mp4")


if __name__ == "__main__":
    unittest.main()
