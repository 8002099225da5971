"""The plugin fails with a message, whatever its host has loaded and in whatever order.

C++ libraries bring libgcc_s, and Debian's GStreamer brings libunwind. An exception that begins in
one and goes on in the other ends the process.
"""

import importlib.util
import itertools
import unittest

from support import main, python, run

LOADERS = {
    "GStreamer": "ctypes.CDLL('libgstreamer-1.0.so.0')",
    "GStreamer for all": "ctypes.CDLL('libgstreamer-1.0.so.0', ctypes.RTLD_GLOBAL)",
    "C++": "ctypes.CDLL('libstdc++.so.6')",
    "C++ for all": "ctypes.CDLL('libstdc++.so.6', ctypes.RTLD_GLOBAL)",
    "OpenCV": "import cv2",
}
FAILURE = """
import cudafilters
try:
    list(cudafilters.frames("videotestsrc ! cudalens location=absent.yaml", backend="cpu"))
except cudafilters.Error as error:
    print(error)
"""


class Libraries(unittest.TestCase):
    def fail_in_each_order(self, others: list[str]) -> None:
        for pair in itertools.product(["GStreamer", "GStreamer for all"], others):
            for order in itertools.permutations(pair):
                with self.subTest(order=order):
                    loads = [LOADERS[name] for name in order]
                    program = "\n".join(["import ctypes", *loads, FAILURE])
                    host = run(python(program))
                    self.assertEqual(host.returncode, 0, host.stderr)
                    self.assertIn("absent.yaml: No such file", host.stdout)

    def test_the_cpp_runtime(self) -> None:
        self.fail_in_each_order(["C++", "C++ for all"])

    @unittest.skipUnless(importlib.util.find_spec("cv2"), "needs OpenCV")
    def test_opencv(self) -> None:
        self.fail_in_each_order(["OpenCV"])


if __name__ == "__main__":
    main()
