"""The Python package on the CPU backend, with NumPy as the consumer."""

import ctypes
import gc
import os
import signal
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from support import ClipTest, main, np, python, run

import cudafilters

ENDLESS = "videotestsrc ! video/x-raw,format=RGB,width=64,height=48"
ONE_FRAME = "videotestsrc num-buffers=1 ! video/x-raw,format=RGB,width=64,height=48"


def frames(description: str, **options: Any) -> Iterator[cudafilters.Frame]:  # noqa: ANN401
    return cudafilters.frames(description, backend="cpu", **options)


def is_streaming() -> bool:
    """Whether a pipeline has the file open that the test gave it."""
    with os.scandir("/proc/self/fd") as files:
        return any(os.readlink(file) == "/dev/zero" for file in files)


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


class Arrays(ClipTest):
    def test_each_format_has_its_shape_and_its_samples(self) -> None:
        shapes = {"RGBP": (3, 7, 36), "BGRP": (3, 7, 36), "GRAY8": (7, 36, 1)}
        for layout in "RGB BGR RGBA BGRA ARGB ABGR RGBx BGRx xRGB xBGR".split():
            shapes[layout] = (7, 36, len(layout))
        for layout, shape in shapes.items():
            with self.subTest(layout):
                sent = self.noise(3, *shape)
                got = list(frames(self.source(sent, layout, 36, 7)))
                self.assert_same([np.from_dlpack(frame) for frame in got], sent)
                self.assertEqual((got[0].format, got[0].shape), (layout, shape))
                self.assertEqual(got[0].device, "cpu")

    def test_deep_gray_has_16_bits(self) -> None:
        sent = self.noise(1, 5, 6, 2)
        (frame,) = frames(self.source(sent, "GRAY16_LE", 6, 5))
        self.assert_same(np.from_dlpack(frame), sent[0].view("<u2"))

    def test_rows_have_no_padding(self) -> None:
        sent = self.noise(1, 7, 36, 3)
        (frame,) = frames(self.source(sent, "RGB", 36, 7) + " ! videocrop left=1 right=2")
        array = np.from_dlpack(frame)
        self.assert_same(array, sent[0, :, 1:-2])
        self.assertTrue(array.flags.c_contiguous)

    def test_frames_have_their_times(self) -> None:
        got = frames(self.source(self.noise(3, 4, 4), "GRAY8", 4, 4))
        times = [(frame.pts, frame.duration) for frame in got]
        self.assertEqual(times, [(n * 40_000_000, 40_000_000) for n in range(3)])

    def test_a_frame_with_no_time_says_so(self) -> None:
        caps = "video/x-raw,format=GRAY8,width=4,height=4,framerate=0/1"
        _, frame = frames(f"filesrc location=/dev/zero blocksize=16 num-buffers=2 ! {caps}")
        self.assertEqual((frame.pts, frame.duration), (None, None))

    def test_kept_arrays_never_change_and_outlive_the_pipeline(self) -> None:
        sent = self.noise(600, 8, 16, 3)
        arrays = (np.from_dlpack(frame) for frame in frames(self.source(sent, "RGB", 16, 8)))
        kept = [array for index, array in enumerate(arrays) if index % 2 == 0]
        gc.collect()
        self.assert_same(kept, sent[::2])

    def test_arrays_can_be_read_and_freed_on_other_threads(self) -> None:
        sent = self.noise(200, 8, 16, 3)
        with ThreadPoolExecutor(4) as pool:
            got = frames(self.source(sent, "RGB", 16, 8))
            copies = list(pool.map(lambda frame: np.from_dlpack(frame).copy(), got))
        self.assert_same(copies, sent)


class Capsules(ClipTest):
    class Versioned(ctypes.Structure):
        _fields_ = [
            ("major", ctypes.c_uint32),
            ("minor", ctypes.c_uint32),
            ("manager_ctx", ctypes.c_void_p),
            ("deleter", ctypes.c_void_p),
            ("flags", ctypes.c_uint64),
            ("data", ctypes.c_void_p),
        ]

    pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )

    def open(self, capsule: object) -> Versioned:
        return self.Versioned.from_address(self.pointer_in(capsule, b"dltensor_versioned"))

    def test_the_consumers_version_picks_the_kind(self) -> None:
        (frame,) = frames(ONE_FRAME)
        for version in (None, (0, 8)):
            self.assertIn('"dltensor"', repr(frame.__dlpack__(max_version=version)))
        for version in ((1, 0), (1, 9), (2, 0)):
            capsule = frame.__dlpack__(max_version=version)
            self.assertEqual((self.open(capsule).major, self.open(capsule).flags), (1, 0))

    def test_only_a_copy_has_other_memory_and_says_so(self) -> None:
        sent = self.noise(1, 8, 16, 3)
        (frame,) = frames(self.source(sent, "RGB", 16, 8))
        address = np.from_dlpack(frame).ctypes.data
        for copy in (None, False, True):
            capsule = frame.__dlpack__(max_version=(1, 0), dl_device=(1, 0), copy=copy)
            tensor = self.open(capsule)
            self.assertEqual(tensor.data != address, bool(copy))
            self.assertEqual(tensor.flags, 2 if copy else 0)
            self.assertEqual(ctypes.string_at(tensor.data, sent.nbytes), sent.tobytes())

    def test_a_stream_or_another_device_is_refused(self) -> None:
        (frame,) = frames(ONE_FRAME)
        self.assertEqual(frame.__dlpack_device__(), (1, 0))
        for stream in (-1, 0, 1, 2):
            self.assertRaisesRegex(ValueError, "only None", frame.__dlpack__, stream=stream)
        self.assertRaisesRegex(BufferError, "is on cpu", frame.__dlpack__, dl_device=(2, 0))

    def test_memory_comes_back_whether_or_not_a_capsule_is_used(self) -> None:
        megabyte = "video/x-raw,format=GRAY8,width=1024,height=1024"
        sizes = []
        for frame in frames(f"videotestsrc pattern=black num-buffers=200 ! {megabyte}"):
            frame.__dlpack__()
            frame.__dlpack__(max_version=(1, 0), copy=True)
            np.from_dlpack(frame)
            sizes.append(resident_bytes())
        self.assertLess(sizes[-1] - sizes[20], 20 << 20)

    def test_an_exception_survives_the_capsule_that_it_frees(self) -> None:
        (frame,) = frames(ONE_FRAME)
        with self.assertRaisesRegex(TypeError, "PyCapsule"):
            len(frame.__dlpack__())  # type: ignore[arg-type]


class Endings(ClipTest):
    ZEROS = "filesrc location=/dev/zero ! rawvideoparse format=gray8 width=64 height=64"

    def test_leaving_the_loop_stops_the_pipeline(self) -> None:
        for _ in frames(self.ZEROS):
            self.assertTrue(is_streaming())
            break
        self.assertFalse(is_streaming())

        pipeline = cudafilters.Pipeline(self.ZEROS, backend="cpu")
        with self.assertRaises(LookupError):
            for _ in pipeline:
                raise LookupError
        self.assertFalse(is_streaming())
        self.assertRaisesRegex(cudafilters.Error, "only once", list, pipeline)

    def test_ctrl_c_ends_a_busy_loop_and_one_that_gets_no_frame(self) -> None:
        for between in ("identity", "valve drop=true"):
            script = f"""
                import os, signal, threading, cudafilters
                signal.signal(signal.SIGINT, signal.default_int_handler)
                for attempt in range(20):
                    try:
                        threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT)).start()
                        for frame in cudafilters.frames("{ENDLESS} ! {between}", backend="cpu"):
                            frame.__dlpack__()
                    except KeyboardInterrupt:
                        print(end="!")
            """
            ended = run(python(script))
            self.assertEqual((ended.returncode, ended.stdout), (0, "!" * 20), ended.stderr)

    def test_python_exits_with_frames_capsules_and_pipelines_alive(self) -> None:
        script = f"""
            import builtins, threading, numpy, cudafilters
            def frames():
                return cudafilters.frames("{ENDLESS}", backend="cpu")
            def read_forever():
                for frame in frames():
                    numpy.from_dlpack(frame)
                    started.set()
            playing = frames()
            frame = next(playing)
            builtins.late = [frame, frame.__dlpack__(), frame.__dlpack__(max_version=(1, 0))]
            builtins.late += [numpy.from_dlpack(next(playing)), builtins.late]
            started = threading.Event()
            threading.Thread(target=read_forever, daemon=True).start()
            started.wait()
        """
        for _ in range(5):
            ended = run(python(script), PYTHONMALLOC="debug")
            self.assertEqual((ended.returncode, ended.stderr), (0, ""))

    def test_another_branch_is_waited_for(self) -> None:
        sent = self.noise(6, 8, 16)
        copy = self.folder / "copy"
        slow = f"queue ! identity sleep-time=50000 ! filesink location={copy}"
        got = list(frames(f"{self.source(sent, 'GRAY8', 16, 8)} ! tee name=t ! {slow} t. ! queue"))
        self.assertEqual(len(got), 6)
        self.assertEqual(copy.read_bytes(), sent.tobytes())

    def test_drop_skips_what_the_loop_was_too_slow_for(self) -> None:
        sent = self.noise(50, 8, 16, 1)
        source = self.source(sent, "GRAY8", 16, 8)
        pipeline = cudafilters.Pipeline(source, backend="cpu", max_buffers=1, drop=True)
        got = []
        for frame in pipeline:
            got.append(np.from_dlpack(frame))
            while pipeline.stats()["frames"] < len(sent):
                time.sleep(0.01)
        self.assertLessEqual(len(got), 3)
        self.assert_same(got[-1], sent[-1])


class Errors(ClipTest):
    def test_a_bus_error_has_its_text(self) -> None:
        for description, text in {
            f"filesrc location={self.folder}/a.mp4 ! decodebin": "filesrc.*not found.*a.mp4",
            "videotestsrc ! cudavideoconvert backend=cpu left=999": "The crop leaves nothing",
            "cudagradientsrc backend=cpu ! video/x-raw,width=40000": "32768",
        }.items():
            with self.subTest(description), self.assertRaisesRegex(cudafilters.Error, text):
                list(frames(description))

    def test_the_frames_before_an_error_come_first(self) -> None:
        sent = self.noise(9, 8, 16, 1)
        got = []
        with self.assertRaisesRegex(cudafilters.Error, "Failed after iterations") as raised:
            for frame in frames(self.source(sent, "GRAY8", 16, 8) + " ! identity error-after=5"):
                got.append(np.from_dlpack(frame))
                time.sleep(0.02)
        self.assert_same(got, sent[:4])
        self.assertIn("gstidentity.c", raised.exception.debug)

    def test_video_that_is_not_rgb_gets_a_hint(self) -> None:
        with self.assertRaisesRegex(cudafilters.Error, "not-negotiated.*cudavideoconvert"):
            list(frames("videotestsrc ! video/x-raw,format=I420 ! jpegenc ! jpegdec"))

    def test_a_branch_may_end_in_a_sink(self) -> None:
        self.assertEqual(len(list(frames(f"{ONE_FRAME} ! tee name=t ! queue ! fakesink t."))), 1)

    def test_another_thread_can_stop_a_stalled_loop(self) -> None:
        pipeline = cudafilters.Pipeline("appsrc is-live=true", backend="cpu")
        with ThreadPoolExecutor() as pool:
            loop = pool.submit(list, pipeline)
            time.sleep(0.1)
            pipeline.stop()
            self.assertEqual(loop.result(timeout=60), [])

    def test_a_forked_child_is_told_and_does_not_hang(self) -> None:
        list(frames(ONE_FRAME))
        if (child := os.fork()) == 0:
            signal.alarm(60)
            try:
                list(frames(ONE_FRAME))
            except cudafilters.Error as error:
                os._exit(0 if "spawn" in str(error) else 1)
            os._exit(2)
        self.assertEqual(os.waitpid(child, 0)[1], 0)

    def test_a_bad_description_fails_before_the_loop(self) -> None:
        for description, text in {
            "nosuchsrc": 'no element "nosuchsrc"',
            "videotestsrc ! video/x-raw,format=NV12": "can't handle caps",
            "": "syntax error",
        }.items():
            self.assertRaisesRegex(cudafilters.Error, text, frames, description)
        for description in ("videotestsrc ! ", "videotestsrc ! cudatensorsink drop=true"):
            self.assertRaisesRegex(ValueError, "sink is added", frames, description)
        self.assertRaisesRegex(ValueError, "null", frames, "videotestsrc\0")

    def test_a_bad_argument_is_named(self) -> None:
        bad: dict[str, Any] = {"backend": "gpu", "max_buffers": 0, "cuda_device_id": -2}
        for name, value in bad.items():
            with self.assertRaisesRegex(ValueError, f"{name} is"):
                cudafilters.frames(ONE_FRAME, **{name: value})

    def test_stats_are_those_of_the_named_element(self) -> None:
        source = "videotestsrc name=stock num-buffers=3 ! cudainvert name=ours backend=cpu"
        pipeline = cudafilters.Pipeline(source, backend="cpu")
        self.assertEqual(len(list(pipeline)), 3)
        nothing = {"bytes-uploaded": 0, "bytes-downloaded": 0, "bytes-staged": 0}
        self.assertEqual(pipeline.stats("ours"), {"frames": 3} | nothing)
        self.assertRaisesRegex(ValueError, "not an element of cuda", pipeline.stats, "stock")
        self.assertRaisesRegex(KeyError, "no element named other", pipeline.stats, "other")

    def test_with_no_gpu_auto_warns_once_and_cuda_fails(self) -> None:
        script = """
            import cudafilters
            print(*(frame.device for frame in cudafilters.frames("cudagradientsrc num-buffers=1")))
            next(cudafilters.frames("videotestsrc", backend="cuda"))
        """
        ended = run(python(script), CUDA_VISIBLE_DEVICES="")
        self.assertEqual(ended.stdout, "cpu\n")
        self.assertEqual(ended.stderr.count("PipelineWarning: No usable GPU"), 1)
        self.assertIn("Error: cudatensorsink: No usable GPU", ended.stderr)

    def test_a_missing_plugin_says_how_to_get_it(self) -> None:
        ended = run(
            python("import cudafilters; cudafilters.frames('videotestsrc')"),
            GST_PLUGIN_PATH="",
            GST_PLUGIN_SYSTEM_PATH="",
            GST_REGISTRY=str(self.folder / "registry"),
        )
        self.assertRegex(ended.stderr, "NotInstalledError: .*meson install.*GST_PLUGIN_PATH")

    def test_it_needs_no_other_package(self) -> None:
        script = f"""
            import cudafilters
            print(*(frame.shape for frame in cudafilters.frames("{ONE_FRAME}", backend="cpu")))
        """
        interpreter, *arguments = python(script)
        self.assertEqual(run([interpreter, "-S", *arguments]).stdout, "(48, 64, 3)\n")


if __name__ == "__main__":
    main()
