"""What the comparisons with other libraries share.

They need gst-launch-1.0, and the plugin on GST_PLUGIN_PATH. Their first argument is the backend.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

BACKEND = sys.argv[1] if len(sys.argv) > 1 else "cpu"


def through(frame: bytes, layout: str, size: tuple[int, int], element: str) -> bytes:
    """Return what `element`, which may have caps after it, makes of one raw frame."""
    name, _, rest = element.partition(" ")
    pipeline = (
        f"filesrc location=in ! rawvideoparse format={layout} width={size[0]} height={size[1]}"
        f" ! {name} backend={BACKEND} {rest} ! filesink location=out"
    )
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "in").write_bytes(frame)
        subprocess.run(
            ["gst-launch-1.0", "-q", *pipeline.split()], cwd=directory, check=True, timeout=120
        )
        return Path(directory, "out").read_bytes()


def is_under(limit: float, worst: float, unit: str, case: str) -> bool:
    passed = worst < limit
    print(f"{'ok' if passed else 'FAILED'}: {case} is at most {worst:.3f} {unit} off")
    return passed
