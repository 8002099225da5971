"""What the tests of the Python package share. They need the plugin on GST_PLUGIN_PATH."""

import os
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path
from typing import NoReturn

__all__ = ["ClipTest", "Pixels", "main", "np", "python", "run"]

SKIPPED = 77  # As Meson has it.

try:
    import numpy as np
    import numpy.typing as npt
except ImportError:
    print("skipped: needs python3-numpy")
    sys.exit(SKIPPED)

Pixels = npt.NDArray[np.uint8]


class ClipTest(unittest.TestCase):
    """Has a folder for its inputs."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def noise(self, *shape: int) -> Pixels:
        return np.random.default_rng(shape).integers(0, 256, shape, dtype=np.uint8)

    def source(self, frames: Pixels, layout: str, width: int, height: int) -> str:
        """Return a description that plays those bytes at 25 fps. Rows must need no padding."""
        with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as file:
            file.write(frames.tobytes())
        return (
            f"filesrc location={file.name} blocksize={frames[0].nbytes} ! rawvideoparse "
            f"format={layout.lower().replace('_', '-')} width={width} height={height}"
        )

    def assert_same(self, actual: npt.ArrayLike, expected: npt.ArrayLike) -> None:
        np.testing.assert_array_equal(np.asarray(actual), np.asarray(expected), strict=True)


def python(script: str) -> list[str]:
    """Return the command that runs the script in an interpreter of its own."""
    return [sys.executable, "-B", "-c", textwrap.dedent(script)]


def run(command: list[str], **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=120
    )


def main() -> NoReturn:
    """Run the tests, and tell Meson if all were skipped."""
    result = unittest.main(exit=False).result
    if not result.wasSuccessful():
        sys.exit(1)
    sys.exit(0 if result.testsRun > len(result.skipped) else SKIPPED)
