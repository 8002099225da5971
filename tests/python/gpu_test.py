"""The Python package on a GPU, with PyTorch and CuPy as the consumers."""

import gc
import os
import re
import sys
import threading
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

from support import ClipTest, Pixels, main, np, python, run

import cudafilters

try:
    import cupy
    import torch

    HAS_GPU = torch.cuda.is_available()
except ImportError:
    HAS_GPU = False
if not HAS_GPU and os.environ.get("CUDAFILTERS_REQUIRE_GPU", "") not in ("", "0"):
    sys.exit("CUDAFILTERS_REQUIRE_GPU is set, but there is no GPU, no PyTorch or no CuPy")

needs_gpu = unittest.skipUnless(HAS_GPU, "needs a GPU, PyTorch and CuPy")

ENDLESS = "cudagradientsrc ! video/x-raw,format=RGBP,width=64,height=48"
SOME_MILLISECONDS = 5_000_000  # In the GPU's clock cycles.


class GpuTest(ClipTest):
    def clip(self, count: int) -> tuple[Pixels, cudafilters.Pipeline]:
        sent = self.noise(count, 3, 48, 64)
        return sent, cudafilters.Pipeline(self.source(sent, "RGBP", 64, 48), backend="cuda")


@needs_gpu
class Tensors(GpuTest):
    def test_they_equal_the_cpu_backends_and_nothing_is_downloaded(self) -> None:
        source = self.source(self.noise(12, 1080, 1280), "NV12", 1280, 720)
        for layout in ("RGBP", "BGR", "RGBA", "GRAY8", "GRAY16_LE"):
            chain = (
                f"{source} ! cudavideoconvert name=convert backend=%s "
                f"! video/x-raw,format={layout},width=321,height=321,pixel-aspect-ratio=1/1"
            )
            on_cpu = cudafilters.frames(chain % "cpu", backend="cpu")
            on_gpu = cudafilters.Pipeline(chain % "cuda", backend="cuda")
            for expected, frame in zip(on_cpu, on_gpu, strict=True):
                tensor, array = torch.from_dlpack(frame), cupy.from_dlpack(frame)
                self.assertEqual((str(tensor.device), frame.device), ("cuda:0", "cuda:0"))
                self.assertTrue(tensor.is_contiguous())
                self.assertEqual(tensor.data_ptr(), array.data.ptr)
                self.assert_same(tensor.cpu().numpy(), np.from_dlpack(expected))
                self.assert_same(array.get(), np.from_dlpack(expected))
            self.assertEqual(on_gpu.stats("convert")["bytes-downloaded"], 0)
            nothing = {"bytes-uploaded": 0, "bytes-downloaded": 0, "bytes-staged": 0}
            self.assertEqual(on_gpu.stats(), {"frames": 12} | nothing)

    def test_a_large_frame_is_complete_for_any_stream(self) -> None:
        sent = self.noise(6, 2160, 3840, 4)
        expected = torch.from_numpy(sent).cuda()
        source = self.source(sent, "RGBA", 3840, 2160) + " ! cudainvert ! cudainvert"
        with torch.cuda.stream(torch.cuda.Stream()):
            for index, frame in enumerate(cudafilters.frames(source, backend="cuda")):
                tensor = torch.from_dlpack(frame.__dlpack__(stream=-1))
                self.assertTrue(torch.equal(tensor, expected[index]))

    def test_they_are_in_the_primary_context(self) -> None:
        from cuda.bindings import driver  # PyTorch depends on it.

        tensor = torch.from_dlpack(next(cudafilters.frames(ENDLESS)))
        context = driver.CUpointer_attribute.CU_POINTER_ATTRIBUTE_CONTEXT
        ours, pytorchs = (
            int(driver.cuPointerGetAttribute(context, each.data_ptr())[1])
            for each in (tensor, tensor.clone())
        )
        self.assertEqual(ours, pytorchs)

    def test_a_hoard_stays_as_it_is_after_the_loop(self) -> None:
        sent, pipeline = self.clip(600)
        kept = [torch.from_dlpack(frame) for frame in pipeline]
        del pipeline
        gc.collect()
        self.assertEqual(sum(1 for _ in self.clip(50)[1]), 50)
        self.assert_same(torch.stack(kept).cpu().numpy(), sent)

    def test_a_copy_is_apart_and_has_what_was_written_before(self) -> None:
        sent, (frame,) = self.clip(1)
        with torch.cuda.stream(torch.cuda.Stream()):
            tensor = torch.from_dlpack(frame)
            torch.cuda._sleep(SOME_MILLISECONDS)
            tensor.bitwise_not_()
        copy = cupy.from_dlpack(frame, copy=True)
        tensor.zero_()
        self.assert_same(copy.get(), ~sent[0])

    def test_the_cpu_gets_a_copy_if_it_asks_and_that_is_counted(self) -> None:
        sent, pipeline = self.clip(1)
        (frame,) = pipeline
        self.assertRaisesRegex(BufferError, "copy", frame.__dlpack__, dl_device=(1, 0), copy=False)
        self.assertRaisesRegex(BufferError, "cuda:0", frame.__dlpack__, dl_device=(2, 1))
        self.assertRaisesRegex((RuntimeError, BufferError), "device", np.from_dlpack, frame)
        self.assertEqual(pipeline.stats()["bytes-downloaded"], 0)
        self.assert_same(torch.from_dlpack(frame.__dlpack__(dl_device=(1, 0))).numpy(), sent[0])
        self.assertEqual(pipeline.stats()["bytes-downloaded"], sent.nbytes)

    def test_a_download_takes_a_stream_of_the_frames_own_device(self) -> None:
        sent, (frame,) = self.clip(1)
        for stream in (1, torch.cuda.Stream().cuda_stream):
            capsule = frame.__dlpack__(stream=stream, dl_device=(1, 0))
            self.assert_same(torch.from_dlpack(capsule).numpy(), sent[0])
        self.assertRaisesRegex(
            ValueError, "ambiguous", frame.__dlpack__, stream=0, dl_device=(1, 0)
        )

    def test_each_legal_stream_is_taken_and_no_other(self) -> None:
        sent, (frame,) = self.clip(1)
        for stream in (None, -1, 1, 2, torch.cuda.Stream().cuda_stream):
            for version in (None, (1, 0)):
                capsule = frame.__dlpack__(stream=stream, max_version=version)
                self.assert_same(cupy.from_dlpack(capsule).get(), sent[0])
        self.assertRaisesRegex(ValueError, "ambiguous", frame.__dlpack__, stream=0)
        self.assertRaisesRegex(ValueError, "stream is -2", frame.__dlpack__, stream=-2)
        self.assertRaises(TypeError, frame.__dlpack__, stream=1.0)


@needs_gpu
class SlowConsumers(GpuTest):
    """Each drops its tensor while the work that reads it is still queued."""

    def check(self, consume: Callable[[cudafilters.Frame, Any], int]) -> None:
        """`consume` queues a late copy of a frame into a tensor, and gives the frame's address."""
        sent, pipeline = self.clip(80)
        seen = torch.zeros(sent.shape, dtype=torch.uint8, device="cuda")
        torch.cuda.synchronize()
        addresses = {consume(frame, seen[index]) for index, frame in enumerate(pipeline)}
        torch.cuda.synchronize()
        self.assert_same(seen.cpu().numpy(), sent)
        self.assertLess(len(addresses), 20)  # So memory was reused, and the test says something.

    @staticmethod
    def copy_late(tensor: Any, result: Any) -> int:  # noqa: ANN401
        torch.cuda._sleep(SOME_MILLISECONDS)
        result.copy_(tensor)
        return int(tensor.data_ptr())

    def test_on_the_default_stream(self) -> None:
        self.check(lambda frame, result: self.copy_late(torch.from_dlpack(frame), result))

    def test_on_its_own_stream(self) -> None:
        with torch.cuda.stream(torch.cuda.Stream()):
            self.check(lambda frame, result: self.copy_late(torch.from_dlpack(frame), result))

    def test_on_a_stream_that_it_never_named(self) -> None:
        stream = torch.cuda.Stream()

        def consume(frame: cudafilters.Frame, result: object) -> int:
            tensor = torch.from_dlpack(frame)
            with torch.cuda.stream(stream):
                return self.copy_late(tensor, result)

        self.check(consume)

    def test_with_the_deleter_on_another_thread(self) -> None:
        def consume(frame: cudafilters.Frame, result: object) -> int:
            with torch.cuda.stream(torch.cuda.Stream()):
                tensors = [torch.from_dlpack(frame)]
                address = self.copy_late(tensors[0], result)
            deleter = threading.Timer(0.001, tensors.clear)
            deleter.start()
            deleter.join()
            return address

        self.check(consume)

    def test_on_a_cupy_stream_that_is_destroyed_before_the_array(self) -> None:
        delay = cupy.RawKernel(
            f"""extern "C" __global__ void delay() {{
                for (long long start = clock64(); clock64() - start < {SOME_MILLISECONDS};) {{}}
            }}""",
            "delay",
        )

        def consume(frame: cudafilters.Frame, result: object) -> int:
            target = cupy.asarray(result)
            with cupy.cuda.Stream(non_blocking=True):
                array = cupy.from_dlpack(frame)
                delay((1,), (1,), ())
                cupy.copyto(target, array)
            return int(array.data.ptr)

        self.check(consume)

    def test_after_the_pipeline_is_gone(self) -> None:
        sent, (frame,) = self.clip(1)
        result = torch.zeros(sent[0].shape, dtype=torch.uint8, device="cuda")
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(100 * SOME_MILLISECONDS)
            self.copy_late(torch.from_dlpack(frame), result)
        del frame
        self.assertEqual(sum(1 for _ in self.clip(20)[1]), 20)
        torch.cuda.synchronize()
        self.assert_same(result.cpu().numpy(), sent[0])


@needs_gpu
class Applications(GpuTest):
    def test_a_graph_is_captured_and_replayed_inside_the_loop(self) -> None:
        sent, pipeline = self.clip(30)
        graph, given = torch.cuda.CUDAGraph(), torch.from_numpy(sent[0]).cuda()
        kept = []
        for index, frame in enumerate(pipeline):
            kept.append(torch.from_dlpack(frame))
            given.copy_(kept[-1])
            if index == 5:
                with torch.cuda.graph(graph):
                    inverted = ~given
                    kept.clear()
            if index >= 5:
                graph.replay()
                self.assert_same(inverted.cpu().numpy(), ~sent[index])

    def test_python_exits_with_tensors_alive_and_work_queued(self) -> None:
        script = f"""
            import builtins, cupy, torch, cudafilters
            playing = cudafilters.frames("{ENDLESS}", backend="cuda")
            builtins.late = [torch.from_dlpack(next(playing)), cupy.from_dlpack(next(playing))]
            builtins.late += [next(playing), next(playing).__dlpack__(), builtins.late]
            torch.cuda._sleep({100 * SOME_MILLISECONDS})
            builtins.late[0] += 1
        """
        ended = run(python(script))
        self.assertEqual((ended.returncode, ended.stderr), (0, ""))

    @unittest.skipUnless("CUDAFILTERS_LONG_TESTS" in os.environ, "it fills the GPU")
    def test_a_hoard_that_fills_the_gpu_is_an_error(self) -> None:
        huge = "cudagradientsrc blue=1 ! video/x-raw,format=RGBA,width=16384,height=16384"
        kept = []
        with self.assertRaisesRegex(cudafilters.Error, r"another tensor, while \d+ are queued"):
            for frame in cudafilters.frames(huge, backend="cuda"):
                kept.append(torch.from_dlpack(frame))
        del kept[1:-1]
        for tensor in kept:
            self.assertEqual(tensor[-1, 0].tolist(), [0, 0, 255, 255])

    def test_the_example_follows_a_red_square_in_the_letterbox(self) -> None:
        pictures = self.noise(3, 180, 320, 3) // 8 + 100
        for index, picture in enumerate(pictures):
            picture[40:64, 80 * index : 80 * index + 24] = (255, 0, 0)
        video = self.folder / "a clip.webm"
        encode = f"{self.source(pictures, 'RGB', 320, 180)} ! videoconvert ! vp8enc ! webmmux"
        made = run(["gst-launch-1.0", *encode.split(), "!", "filesink", f"location={video}"])
        self.assertEqual(made.returncode, 0, made.stderr)

        example = Path(__file__).parents[2] / "docs/examples/find_red.py"
        ended = run([sys.executable, "-B", str(example), str(video)])
        spots = re.findall(r"(\S+) s: (?:9\d|100)% red at (\d+),(\d+)", ended.stdout)
        self.assertEqual([time for time, _, _ in spots], ["0.000", "0.040", "0.080"], ended)
        for index, (_, x, y) in enumerate(spots):
            # Twice the size, below a border of 140 rows.
            self.assertIn(int(x), range(160 * index, 160 * index + 48))
            self.assertIn(int(y), range(140 + 80, 140 + 128))


if __name__ == "__main__":
    main()
