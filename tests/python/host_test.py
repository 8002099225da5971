"""The Python package on the CPU backend, with NumPy as the consumer."""

import ctypes
import gc
import os
import signal
import threading
import time
import warnings
import wave
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any
from unittest import mock

from support import ClipTest, main, np, python, run

import cudafilters
from cudafilters._bin import Bin
from cudafilters._native import gst

ENDLESS = "videotestsrc ! video/x-raw,format=RGB,width=64,height=48"
ONE_FRAME = "videotestsrc num-buffers=1 ! video/x-raw,format=RGB,width=64,height=48"


def frames(description: str, **options: Any) -> Iterator[cudafilters.Frame]:  # noqa: ANN401
    return cudafilters.frames(description, backend="cpu", **options)


def recording(path: Path) -> str:
    """Return the rest of a description that also writes its frames to an MP4 file."""
    encoder = "videoconvert ! video/x-raw,format=I420 ! jpegenc"
    return f"! tee name=t ! queue ! {encoder} ! qtmux ! filesink location={path} t. ! queue"


def is_streaming() -> bool:
    """Whether a pipeline has the file open that the test gave it."""
    with os.scandir("/proc/self/fd") as files:
        return any(os.readlink(file) == "/dev/zero" for file in files)


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def wait_until(condition: Callable[[], object]) -> None:
    while not condition():
        time.sleep(0.01)


def mp4_boxes(path: Path) -> list[bytes]:
    """Return the names of the top level's boxes. The index is "moov"."""
    data, names, start = path.read_bytes(), [], 0
    while start < len(data):
        size = int.from_bytes(data[start : start + 4], "big")
        if size == 1:
            size = int.from_bytes(data[start + 8 : start + 16], "big")
        names.append(data[start + 4 : start + 8])
        start += size or len(data)
    return names


class Arrays(ClipTest):
    def test_a_tagged_frame_is_upright_unless_told_not_to(self) -> None:
        stored = self.noise(1, 4, 8, 3)
        tagged = self.source(stored, "RGB", 8, 4) + " ! taginject tags=image-orientation=rotate-90"
        (upright,) = frames(tagged)
        self.assert_same(np.from_dlpack(upright), np.rot90(stored[0], -1))
        (as_stored,) = frames(tagged, upright=False)
        self.assert_same(np.from_dlpack(as_stored), stored[0])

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

    def test_time_starts_at_0_whatever_offset_the_timestamps_have(self) -> None:
        clip = self.folder / "trimmed.mp4"
        list(frames(f"{self.source(self.noise(10, 16, 16, 3), 'RGB', 16, 16)} {recording(clip)}"))
        # An edit list of one entry has its duration, and then where in the media it starts.
        data = bytearray(clip.read_bytes())
        scale = data.index(b"mdhd") + 16
        three_frames = 3 * int.from_bytes(data[scale : scale + 4], "big") // 25
        start = data.index(b"elst") + 16
        data[start : start + 4] = three_frames.to_bytes(4, "big")
        clip.write_bytes(data)
        got = frames(f"filesrc location={clip} ! qtdemux ! jpegdec ! videoconvert")
        self.assertEqual([frame.pts for frame in got], [n * 40_000_000 for n in range(7)])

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

    def test_a_sample_has_caps_though_another_thread_stops_its_sink(self) -> None:
        pipeline = Bin(f"{ENDLESS} ! cudatensorsink name=s backend=cpu sync=false max-buffers=99")
        sink, has_caps, is_over = pipeline.element("s"), set(), threading.Event()

        def pull() -> None:
            while not is_over.is_set():
                if sample := gst().gst_app_sink_try_pull_sample(sink, 0):
                    has_caps.add(bool(gst().gst_sample_get_caps(sample)))
                    gst().gst_mini_object_unref(sample)
                    time.sleep(1e-5)  # So that frames are waiting at each stop.

        pullers = [threading.Thread(target=pull) for _ in range(2)]
        for puller in pullers:
            puller.start()
        for state in (4, 1) * 400:  # PLAYING and NULL.
            gst().gst_element_set_state(pipeline._bin, state)
            time.sleep(0.003 if state == 4 else 0)
        is_over.set()
        for puller in pullers:
            puller.join()
        self.assertEqual(has_caps, {True})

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


class StalledLoops(ClipTest):
    def test_messages_do_not_pile_up_and_an_error_is_not_lost(self) -> None:
        source = "videotestsrc ! video/x-raw,format=I420,width=4,height=4"
        talker = "videoanalyse ! cudavideoconvert backend=cpu"  # A message for each frame.
        pipeline = cudafilters.Pipeline(
            f"{source} ! {talker} ! identity error-after=40000", backend="cpu", drop=True
        )
        loop = iter(pipeline)
        next(loop)
        before = resident_bytes()
        wait_until(lambda: pipeline.stats()["frames"] >= 39999)
        self.assertLess(resident_bytes() - before, 5 << 20)
        self.assertRaisesRegex(cudafilters.Error, "Failed after iterations", list, loop)

    def test_only_the_first_of_many_warnings_are_kept(self) -> None:
        pipeline = cudafilters.Pipeline(ENDLESS, backend="cpu")
        loop = iter(pipeline)
        next(loop)
        gst = ctypes.CDLL("libgstreamer-1.0.so.0")
        sink, warning = pipeline._bin.element("cudatensorsink"), 4
        for _ in range(1000):
            domain = gst.gst_core_error_quark()
            gst.gst_element_message_full(sink, warning, domain, 1, None, None, b"", b"", 0)
        wait_until(lambda: not gst.gst_bus_have_pending(pipeline._bin.bus._bus))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            loop.close()
        self.assertEqual(len(caught), 64)


class Control(ClipTest):
    def test_read_gives_a_frame_or_none_or_the_end(self) -> None:
        with cudafilters.Pipeline(ONE_FRAME, backend="cpu") as pipeline:
            self.assertIsInstance(pipeline.read(30), cudafilters.Frame)
            for _ in range(2):
                self.assertRaises(EOFError, pipeline.read, 30)
        with cudafilters.Pipeline("appsrc", backend="cpu") as silent:
            self.assertEqual([silent.read(0), silent.read(0.06)], [None, None])
            self.assertRaisesRegex(ValueError, "0 seconds or more", silent.read, -1)
        self.assertRaises(EOFError, silent.read, 0)

    def test_set_changes_an_element_while_it_plays(self) -> None:
        line = (
            "videotestsrc pattern=white ! video/x-raw,format=RGB,width=8,height=8 "
            "! cudablur name=hide backend=cpu mode=fill"
        )
        with cudafilters.Pipeline(line, backend="cpu") as pipeline:
            pipeline.set("hide", color=0xFF102030, n_threads=1)
            first = np.from_dlpack(next(iter(pipeline.read, None)))
            self.assertEqual(first[7, 7].tolist(), [16, 32, 48])
            wrongs: list[tuple[dict[str, object], str]] = [
                ({"mode": "smear"}, "one of gaussian, sharpen"),
                ({"amount": 11}, "nearest that is allowed is 10"),
                ({"block_size": 1.5}, "must be a g"),
                ({"boxes": 3}, "text"),
                ({"colour": 1}, "no property colour.* color, "),
                ({"active_backend": "cpu"}, "no property"),
                ({"backend": "cuda"}, "before the pipeline starts"),
            ]
            for wrong, words in wrongs:
                with self.assertRaisesRegex((TypeError, ValueError), words):
                    pipeline.set("hide", color=0, **wrong)
            self.assertRaisesRegex(ValueError, "no element named show", pipeline.set, "show")
            pipeline.set("hide", boxes="0,0,4,4")
            *_, last = map(np.from_dlpack, islice(pipeline, 6))
            self.assertEqual(last[::7, ::7, 0].tolist(), [[16, 255], [255, 255]])

    def test_stats_count_the_frames_that_were_dropped(self) -> None:
        line = ENDLESS.replace("videotestsrc", "videotestsrc num-buffers=10")
        with cudafilters.Pipeline(line, backend="cpu", drop=True) as pipeline:
            taken = len(list(pipeline))
            self.assertEqual(taken + pipeline.stats()["dropped"], 10)

    def test_only_a_frame_that_knows_its_way_back_maps_boxes(self) -> None:
        halve = "cudavideoconvert backend=cpu note-placement=%s ! video/x-raw,width=32"
        (frame,) = frames(f"{ONE_FRAME} ! {halve % True}")
        self.assertEqual((frame.to_source([[1, 2, 3, 4]]), frame.results), ([[2, 4, 6, 8]], None))
        (frame,) = frames(f"{ONE_FRAME} ! {halve % False}")
        self.assertRaisesRegex(ValueError, "note-placement", frame.to_source, [])


class Recordings(ClipTest):
    def setUp(self) -> None:
        super().setUp()
        self.file = self.folder / "recording.mp4"
        self.description = f"{ENDLESS} {recording(self.file)}"

    def assert_finished(self) -> None:
        self.assertIn(b"moov", mp4_boxes(self.file))
        self.file.unlink()

    def test_leaving_the_loop_finishes_the_file(self) -> None:
        for _ in frames(self.description):
            break
        self.assert_finished()

        for exception in (LookupError, KeyboardInterrupt):
            with self.assertRaises(exception):
                for _ in frames(self.description, sync=True):
                    raise exception
            self.assert_finished()

        pipeline = cudafilters.Pipeline(self.description, backend="cpu")
        for _ in pipeline:
            pipeline.stop()
        self.assert_finished()

    def test_leaving_python_finishes_the_file(self) -> None:
        script = f"""
            import cudafilters
            playing = cudafilters.frames("{self.description}", backend="cpu")
            next(playing)
        """
        ended = run(python(script))
        self.assertEqual((ended.returncode, ended.stderr), (0, ""))
        self.assert_finished()

    def test_a_source_that_fails_finishes_the_file(self) -> None:
        with self.assertRaisesRegex(cudafilters.Error, "Failed after iterations"):
            list(frames(f"{ENDLESS} ! identity error-after=300 {recording(self.file)}"))
        self.assert_finished()

    def test_a_sink_that_never_finishes_is_given_up(self) -> None:
        stuck = "queue max-size-buffers=3 ! appsink sync=false max-buffers=1"
        with (
            mock.patch("cudafilters._bin._SECONDS_TO_FINISH", 0.2),
            self.assertWarnsRegex(cudafilters.PipelineWarning, "may not have finished"),
        ):
            got = islice(frames(f"{ENDLESS} ! tee name=t ! {stuck} t. ! queue"), 5)
            self.assertEqual(len(list(got)), 5)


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
        sent = self.noise(20, 8, 16, 1)
        source = self.source(sent, "GRAY8", 16, 8) + " ! identity error-after=15"
        for queue in ("", " ! queue", " ! queue ! identity sleep-time=10000"):
            got = []
            with self.assertRaisesRegex(cudafilters.Error, "Failed after iterations") as raised:
                for frame in frames(source + queue):
                    got.append(np.from_dlpack(frame))
            self.assert_same(got, sent[:14])
            self.assertIn("gstidentity.c", raised.exception.debug)

    def test_a_file_with_no_video_says_so(self) -> None:
        sound = self.folder / "sound.wav"
        for samples in (80, 80_000):
            with wave.open(str(sound), "wb") as file:
                file.setparams((1, 2, 8000, samples, "NONE", ""))
                file.writeframes(bytes(2 * samples))
            for decoder in (
                f"filesrc location={sound} ! decodebin",
                f"filesrc location={sound} ! decodebin name=d ! audioconvert ! fakesink d.",
                f"filesrc location={sound} ! decodebin3",
                f"uridecodebin uri={sound.as_uri()}",
                f"uridecodebin uri={sound.as_uri()} caps=video/x-raw",
            ):
                with warnings.catch_warnings(), self.assertRaises(cudafilters.Error) as raised:
                    warnings.simplefilter("ignore")  # The last has "no decoder" for raw sound.
                    list(frames(f"{decoder} ! cudavideoconvert backend=cpu"))
                self.assertIn("has no video", str(raised.exception), decoder)
                self.assertNotIn("! cudavideoconvert", str(raised.exception))

    def test_a_link_that_is_never_made_says_why(self) -> None:
        clip = self.folder / "clip.mp4"
        list(frames(f"{ONE_FRAME} {recording(clip)}"))
        for rest, text in {
            "qtdemux": "video is image/jpeg",
            "decodebin ! video/x-raw,format=RGBP": "last `! cudavideoconvert`",
            "decodebin name=d ! audioconvert ! fakesink d. ! videoconvert": "^d: .*audioconvert",
        }.items():
            with self.subTest(rest), self.assertRaisesRegex(cudafilters.Error, text):
                list(frames(f"filesrc location={clip} ! {rest}"))

    def test_a_tensor_sink_in_the_description_is_refused(self) -> None:
        for sink in ("cudatensorsink", "cudatensorsink://", "bin.( queue ! cudatensorsink )"):
            with self.subTest(sink), self.assertRaisesRegex(ValueError, "has a cudatensorsink"):
                frames(f"{ENDLESS} ! tee name=t ! queue ! {sink} t. ! queue")

    def test_so_is_one_that_a_bin_adds_as_it_starts(self) -> None:
        late = "queue ! p.video_sink playsink name=p flags=video video-sink=cudatensorsink"
        with (
            mock.patch("cudafilters._bin._SECONDS_TO_FINISH", 0),
            warnings.catch_warnings(),
            self.assertRaisesRegex(ValueError, "has a cudatensorsink"),
        ):
            warnings.simplefilter("ignore")  # It may have no GPU, and never finishes.
            list(frames(f"{ONE_FRAME} ! tee name=t ! {late} t. ! queue"))

    def test_the_sinks_name_may_be_in_any_text(self) -> None:
        tag = "taginject tags=title=cudatensorsink name=cudatensorsink_input"
        self.assertEqual(len(list(frames(f"{ONE_FRAME} ! {tag}"))), 1)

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
