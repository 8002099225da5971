"""The Python package on a GPU, with PyTorch and CuPy as the consumers."""

import functools
import gc
import os
import sys
import threading
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

from support import ClipTest, Pixels, main, np, python, run

import cudafilters
from cudafilters._bin import Bin
from cudafilters._native import gst, take_objects
from cudafilters._properties import has_property, stats_of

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
            self.assertEqual(on_gpu.stats(), {"frames": 12, "dropped": 0} | nothing)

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


@needs_gpu
class WholeJobs(GpuTest):
    def written(self, produce: Callable[[cudafilters.Writer], None]) -> Pixels:
        """Return the frames that reach the files, with their channels last."""
        for file in self.folder.glob("*.png"):
            file.unlink()
        with cudafilters.Writer(self.folder / "%04d.png", fps=25, backend="cuda") as out:
            produce(out)
        videos = [
            cudafilters.open(file, format="RGB", backend="cpu")
            for file in sorted(self.folder.glob("*.png"))
        ]
        return np.stack([np.from_dlpack(frame) for video in videos for frame in video])

    def test_a_producer_may_still_be_computing_and_may_overwrite_at_once(self) -> None:
        sent = self.noise(8, 48, 64, 3)

        def with_torch(out: cudafilters.Writer) -> None:
            frames, tensor = torch.from_numpy(sent).cuda(), torch.zeros(48, 64, 3).byte().cuda()
            torch.cuda.synchronize()
            with torch.cuda.stream(torch.cuda.Stream()):
                for frame in frames:
                    torch.cuda._sleep(SOME_MILLISECONDS)
                    out.write(tensor.copy_(frame))
                    tensor.zero_()

        def with_cupy(out: cudafilters.Writer) -> None:
            frames, array = cupy.asarray(sent), cupy.zeros((48, 64, 3), "uint8")
            cupy.cuda.Device().synchronize()
            with cupy.cuda.Stream(non_blocking=True) as stream:
                for frame in frames:
                    with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
                        torch.cuda._sleep(SOME_MILLISECONDS)
                    array[:] = frame
                    out.write(array)
                    array.fill(0)

        self.assert_same(self.written(with_torch), sent)
        self.assert_same(self.written(with_cupy), sent)

    def test_permuted_sliced_float_and_host_tensors_give_their_pixels(self) -> None:
        large = self.noise(40, 70, 4)
        part, on_gpu = large[3:33:2, 1::3, :3], torch.from_numpy(large).cuda()[3:33:2, 1::3, :3]
        for tensor, expected in [
            (on_gpu, part),
            (on_gpu.permute(2, 0, 1).contiguous(), part),
            ((on_gpu / 255).half().permute(2, 0, 1), part),
            (on_gpu / 255, part),
            (on_gpu.cpu(), part),
            (on_gpu.cpu().pin_memory(), part),
            (cupy.asarray(large)[::-1, ::-2, 2::-1], large[::-1, ::-2, 2::-1]),
        ]:
            write = functools.partial(cudafilters.Writer.write, tensor=tensor)
            self.assert_same(self.written(write)[0], expected)

    def test_floats_equal_the_cpu_backends_and_boxes_stay_tensors(self) -> None:
        with cudafilters.Writer(self.folder / "in.png", fps=1) as out:
            out.write(self.noise(48, 64, 3))
        for dtype in "float16", "float32":
            options: dict[str, Any] = {"size": (32, 32), "dtype": dtype, "mean": 0.4, "std": 0.2}
            (frame,) = cudafilters.open(self.folder / "in.png", backend="cuda", **options)
            (expected,) = cudafilters.open(self.folder / "in.png", backend="cpu", **options)
            self.assert_same(torch.from_dlpack(frame).cpu().numpy(), np.from_dlpack(expected))
        for boxes in torch.tensor([[0, 4, 32, 28]]).half().cuda(), cupy.array([[0, 4, 32, 28]]):
            moved = frame.to_source(boxes)
            self.assertEqual((type(moved), moved.tolist()), (type(boxes), [[0, 0, 64, 48]]))

    def test_a_frame_has_its_own_results(self) -> None:
        sent = self.noise(5, 48, 64, 1)
        kernel = Path(__file__).parents[2] / "docs/examples/kernels/histogram.cu"
        line = f"{self.source(sent, 'GRAY8', 64, 48)} ! cudakernel location={kernel} results=256"
        found = [frame.results for frame in cudafilters.frames(f"{line} ! queue")]
        self.assertEqual(found, [tuple(np.bincount(each.ravel(), minlength=256)) for each in sent])

    def test_no_frame_crosses_the_bus_between_the_decoder_and_the_encoder(self) -> None:
        source, target = self.folder / "in.mp4", self.folder / "out.mp4"
        with cudafilters.Writer(source, fps=25) as out:
            for picture in self.noise(20, 360, 640, 3):
                out.write(picture)
        model = torch.nn.Sequential(
            torch.nn.AdaptiveAvgPool2d(4), torch.nn.Flatten(0), torch.nn.Linear(48, 4)
        ).to("cuda", torch.float16)
        with (
            cudafilters.open(source, size=(640, 640), dtype="float16") as video,
            cudafilters.Writer(target, filters="cudablur region=inside", keep_from=source) as out,
        ):
            for frame in video.frames(with_source=True):
                boxes = frame.to_source(640 * model(torch.from_dlpack(frame))[None].detach().abs())
                out.write(frame.source, boxes=boxes)
                (reader,) = video._readers
            uploaded, downloaded = traffic(reader._bin)
            if uploaded and not has_cuda_memory():
                self.skipTest("needs CUDAMemory")
            self.assertEqual((uploaded, downloaded), (0, 0))
            uploaded, downloaded = traffic(out._bin)
            self.assertEqual(uploaded, 0)
            self.assertLessEqual(downloaded, 20 * 640 * 360 * 3 // 2)  # For a software encoder.
        self.assertEqual(len(cudafilters.open(target)), 20)

    def test_many_opens_leave_no_memory_on_the_gpu(self) -> None:
        with cudafilters.Writer(self.folder / "in.mp4", fps=25) as out:
            for picture in self.noise(4, 360, 640, 3):
                out.write(picture)
        free = []
        for times in 5, 1000 if "CUDAFILTERS_LONG_TESTS" in os.environ else 50:
            for _ in range(times):
                next(cudafilters.open(self.folder / "in.mp4").frames(count=1))
            free.append(torch.cuda.mem_get_info()[0])
        self.assertLess(free[0] - free[1], 16 << 20)


def traffic(pipeline: Bin) -> tuple[int, int]:
    """Return the bytes that all of our elements have uploaded and downloaded, in the bins too."""
    every = [
        stats_of(element)
        for element in take_objects(gst().gst_bin_iterate_recurse(pipeline._bin))
        if has_property(element, "pin-input")
    ]
    return (
        sum(each["bytes-uploaded"] for each in every),
        sum(each["bytes-downloaded"] for each in every),
    )


def has_cuda_memory() -> bool:
    return "CUDAMemory" in run(["gst-inspect-1.0", "cudagray"]).stdout


if __name__ == "__main__":
    main()
