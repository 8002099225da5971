#!/usr/bin/python3
"""Compare cudalut with OpenColorIO, on tables of noise and on any that are given.

Usage: opencolorio_oracle.py [cpu|cuda [FILE.cube...]]
"""

import sys
import tempfile
from pathlib import Path

from oracle import is_under, through

try:
    import numpy as np
    import PyOpenColorIO as ocio  # type: ignore[import-not-found, unused-ignore]
except ImportError:
    print("skipped: needs python3-pyopencolorio and python3-numpy")
    sys.exit(77)

SIZE = (256, 128)
INTERPOLATIONS = {"tetrahedral": ocio.INTERP_TETRAHEDRAL, "trilinear": ocio.INTERP_LINEAR}
# Each table's keywords, and its count of rows.
TABLES = {
    "3d": ("LUT_3D_SIZE 17", 17**3),
    "3d-domain": ("LUT_3D_SIZE 5\nDOMAIN_MIN -0.1 0 0.2\nDOMAIN_MAX 1 1.5 0.9", 5**3),
    "1d-domain": ("LUT_1D_SIZE 9\nDOMAIN_MIN 0.1 0 -1\nDOMAIN_MAX 1 2 0.8", 9),
    "shaper": (
        "LUT_1D_SIZE 6\nLUT_1D_INPUT_RANGE 0.1 0.9\nLUT_3D_SIZE 4\nLUT_3D_INPUT_RANGE -0.1 1.05",
        6 + 4**3,
    ),
}


def agrees(table: Path, interpolation: str) -> bool:
    picture = np.random.default_rng(2).integers(0, 256, (SIZE[0] * SIZE[1], 3), dtype=np.uint8)
    element = f"cudalut location={table} interpolation={interpolation}"
    ours = np.frombuffer(through(picture.tobytes(), "rgb", SIZE, element), np.uint8)

    transform = ocio.FileTransform(str(table), interpolation=INTERPOLATIONS[interpolation])
    processor = ocio.Config.CreateRaw().getProcessor(transform)
    theirs = picture.ravel().astype(np.float32) / np.float32(255)
    processor.getOptimizedCPUProcessor(ocio.OPTIMIZATION_NONE).applyRGB(theirs)
    worst = float(np.abs(ours - 255 * theirs.clip(0, 1)).max())
    return is_under(0.51, worst, "levels", f"{table.name} by {interpolation}")


def main() -> int:
    random = np.random.default_rng(1)
    tables = [Path(name).resolve() for name in sys.argv[2:]]
    with tempfile.TemporaryDirectory() as directory:
        for name, (keywords, rows) in TABLES.items():
            tables.append(Path(directory, f"{name}.cube"))
            entries = random.uniform(-0.1, 1.1, (rows, 3))
            np.savetxt(tables[-1], entries, fmt="%.6f", header=keywords, comments="")
        results = [agrees(table, way) for table in tables for way in INTERPOLATIONS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
