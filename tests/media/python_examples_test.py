"""The manual's programs. Without PyTorch, NumPy serves for the few functions that they call."""

import contextlib
import importlib.util
import io
import subprocess
import sys
import types
import unittest
import warnings
from pathlib import Path

import numpy as np
from judge import Job, pixels, psnr

import cudafilters

EXAMPLES = Path(__file__).resolve().parents[2] / "docs/examples"
HAS_TORCH = importlib.util.find_spec("torch") is not None
if not HAS_TORCH:
    sys.modules["torch"] = types.SimpleNamespace(
        Tensor=np.ndarray, from_dlpack=np.from_dlpack, stack=np.stack, where=np.where
    )
sys.path.append(str(EXAMPLES))


class Examples(Job):
    def setUp(self):
        super().setUp()
        self.enterContext(warnings.catch_warnings())
        warnings.simplefilter("ignore", cudafilters.PipelineWarning)  # There may be no GPU.

    def test_what_is_found_is_hidden_and_the_sound_stays(self):
        stripes = "nullsrc=size=320x180,geq='if(mod(floor(X/4),2),200,60)':128:128"
        frame = "drawbox=120:60:80:60:red:6"
        file = self.clip("in.mp4", "-crf", 10, picture=f"{stripes},{frame}", sounds=[1])
        importlib.import_module("hide").main(file, "out.mp4")
        before, after = pixels(file), pixels("out.mp4")
        self.assertGreater(before[:, 80:100, 140:180, 1].std(), 50)
        self.assertLess(after[:, 80:100, 140:180, 1].std(), 15)
        self.assertGreater(psnr(before[:, :, :96], after[:, :, :96]), 36)
        self.assert_same_times(file, "out.mp4")
        self.assert_in_step(file, "out.mp4")

    def test_clips_have_one_shape(self):
        files = [self.clip("a.mp4", seconds=2), self.clip("b.webm", "-s", "64x96")]
        clips = importlib.import_module("clips").Clips(files)
        shapes = [tuple(clips[index % 2].shape) for index in range(6)]
        self.assertEqual(shapes, [(8, 3, 224, 224)] * 6)
        if HAS_TORCH:
            command = [sys.executable, "-B", EXAMPLES / "clips.py", *files]
            printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=120).stdout
            self.assertEqual(printed, "(2, 8, 3, 224, 224)\n")

    def test_each_camera_gets_its_own_result(self):
        black, white = (
            self.clip(f"{colour}.mp4", "-frames", 2, picture=f"color={colour}")
            for colour in ("black", "white")
        )
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            importlib.import_module("cameras").main([black, white] * 4 + ["gone.mp4"])
        failure, *lines = printed.getvalue().splitlines()
        self.assertRegex(failure, "Camera 8 has failed: .*gone.mp4")
        self.assertEqual(lines, [f"Camera {index}: {index % 2}.0" for index in range(8)] * 2)


if __name__ == "__main__":
    unittest.main()
