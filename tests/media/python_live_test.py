"""`batches`, live sources and Ctrl-C, against cameras that the tests serve on loopback."""

import http.server
import os
import signal
import threading
import time
import unittest
from itertools import islice
from pathlib import Path

import numpy as np
from judge import Job

import cudafilters


def batches(sources, **options):
    return cudafilters.batches(sources, backend="cpu", format="GRAY8", **options)


class Camera(http.server.ThreadingHTTPServer):
    """Sends gray JPEGs, whose level is `level`."""

    def __init__(self, jpegs):
        super().__init__(("127.0.0.1", 0), Handler)
        self.uri = f"http://127.0.0.1:{self.server_port}/"
        self.jpegs, self.level, self.state, self.calls = jpegs, 0, "sending", 0
        threading.Thread(target=self.serve_forever, args=[0.01]).start()

    def handle_error(self, *_):
        """A client leaves when it likes."""

    def end(self):
        self.state = "down"
        self.shutdown()
        self.server_close()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        camera = self.server
        camera.calls += 1
        if camera.state == "down":
            self.send_error(503)
            return
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=frame")
        self.end_headers()
        while camera.state != "down":
            if camera.state == "sending":
                jpeg = camera.jpegs[camera.level]
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg + b"\r\n")
            time.sleep(0.01)

    def log_message(self, *_):
        pass


def level_of(frame):
    return round(np.from_dlpack(frame).mean() / 255)


class Files(Job):
    def test_files_go_in_step_and_lose_no_frame(self):
        files = [self.clip(f"{count}.mp4", "-frames", count) for count in (5, 9, 7)]
        files[1] = Path(files[1]).absolute().as_uri()
        every = list(batches([files[0], "missing.mp4", *files[1:]], size=(16, 16), timeout=0))
        self.assertEqual(
            [batch.indices for batch in every], [[0, 2, 3]] * 5 + [[2, 3]] * 2 + [[2]] * 2
        )
        for number, batch in enumerate(every):
            self.assertEqual({frame.pts for frame in batch.frames}, {number * 40_000_000})
            self.assertEqual({frame.shape for frame in batch.frames}, {(16, 16, 1)})
            self.assertEqual(list(batch.errors), [] if number else [1])
        self.assertIn("missing.mp4", str(every[0].errors[1]))

    def test_wrong_arguments_are_raised_and_not_reported(self):
        self.assertRaisesRegex(TypeError, "list", batches, "in.mp4")
        self.assertRaisesRegex(ValueError, "timeout", batches, [], timeout=-1)
        self.assertRaisesRegex(ValueError, "cudagrey", batches, ["in.mp4"], filters="cudagrey")
        self.assertEqual(list(batches([])), [])
        self.assertRaisesRegex(ValueError, "dtype", list, batches([self.clip("in.mp4")], mean=1))


class Live(Job):
    def setUp(self):
        super().setUp()
        os.environ["no_proxy"] = "127.0.0.1"
        self.jpegs = []
        for colour in "black", "white":
            with open(self.picture("in.jpg", picture=f"color={colour}:size=64x48"), "rb") as file:
                self.jpegs.append(file.read())
        signal.alarm(60)  # A loop that waits for what never comes ends the tests.
        self.addCleanup(signal.alarm, 0)

    def camera(self):
        camera = Camera(self.jpegs)
        self.addCleanup(camera.end)
        return camera

    def loop(self, sources, **options):
        loop = batches(sources, **options)
        self.addCleanup(loop.close)
        return loop

    def test_a_camera_has_no_length_and_gives_its_newest_frame(self):
        camera = self.camera()
        with cudafilters.open(camera.uri, backend="cpu", size=(32, None)) as video:
            self.assertTrue(video)
            self.assertEqual((video.width, video.duration), (64, None))
            self.assertRaisesRegex(TypeError, "live", len, video)
            self.assertRaisesRegex(ValueError, "live", video.frames, start=1)
            for with_source in False, True:
                camera.level = 0
                loop = video.frames(with_source=with_source)
                next(loop)
                time.sleep(0.5)  # Fifty frames, of which none may wait.
                camera.level = 1
                stale = 0
                while level_of(frame := next(loop)) == 0:
                    stale += 1
                    time.sleep(0.1)
                self.assertLess(stale, 15)
                if with_source:
                    self.assertEqual((frame.source.pts, level_of(frame.source)), (frame.pts, 1))
                loop.close()

    def test_a_camera_that_stalls_is_waited_for_once(self):
        steady, stalling = self.camera(), self.camera()
        loop = self.loop([steady.uri, stalling.uri], timeout=1)
        next(batch for batch in loop if batch.indices == [0, 1])
        stalling.state = "silent"
        next(batch for batch in loop if batch.indices == [0])
        # Were each to wait, the camera's ten seconds of patience would run out.
        self.assertEqual([batch.errors for batch in islice(loop, 30)], [{}] * 30)
        stalling.state = "sending"
        next(batch for batch in loop if batch.indices == [0, 1])
        self.assertEqual(stalling.calls, 1)

    def test_a_camera_that_fails_is_reported_once_and_comes_back(self):
        steady, failing = self.camera(), self.camera()
        loop = self.loop([steady.uri, failing.uri])
        next(batch for batch in loop if batch.indices == [0, 1])
        for _ in range(2):
            failing.state, failing.calls, errors = "down", 0, []
            while failing.calls < 2:
                errors += next(loop).errors
            failing.state = "sending"
            while (batch := next(loop)).indices != [0, 1]:
                errors += batch.errors
            self.assertEqual(errors, [1])
        self.assertEqual(steady.calls, 1)

    def test_ctrl_c_ends_each_wait(self):
        def interrupted(wait):
            timer = threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT])
            timer.start()
            self.assertRaises(KeyboardInterrupt, wait)
            timer.join()

        def write_for_ever():
            slow = "identity sleep-time=50000"
            with cudafilters.Writer("out.mp4", fps=25, filters=slow, backend="cpu") as out:
                while True:
                    out.write(np.zeros((16, 16), np.uint8))

        self.addCleanup(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        camera = self.camera()
        video = cudafilters.open(camera.uri, backend="cpu")
        camera.state = "silent"
        interrupted(lambda: list(iter(video)))
        interrupted(lambda: cudafilters.open(camera.uri, backend="cpu"))
        interrupted(lambda: list(batches([camera.uri], timeout=50)))
        interrupted(lambda: cudafilters._length.count_frames(camera.uri))
        interrupted(write_for_ever)
        self.assertEqual([each for each in threading.enumerate() if "cuda" in each.name], [])


if __name__ == "__main__":
    unittest.main()
