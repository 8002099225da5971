#!/usr/bin/python3
"""Compare cudavideoconvert's RGB resizes with Pillow's.

Usage: pillow_oracle.py [cpu|cuda]
"""

import sys

from oracle import is_under, through

try:
    import numpy as np
    import numpy.typing as npt
    from PIL import Image  # type: ignore[import-not-found, unused-ignore]
except ImportError:
    print("skipped: needs python3-pil and python3-numpy")
    sys.exit(77)

Size = tuple[int, int]

METHODS = ("bilinear", "bicubic", "lanczos")
# Down, up, one of each, one axis alone, a long way down, and up from less than a kernel's width.
RESIZES: tuple[tuple[Size, Size], ...] = (
    ((640, 360), (224, 224)),
    ((37, 23), (101, 64)),
    ((97, 61), (31, 150)),
    ((64, 48), (64, 47)),
    ((500, 300), (3, 1)),
    ((2, 1), (9, 5)),
)


def row_stride(width: int) -> int:
    """GStreamer pads RGB rows to multiples of 4 bytes."""
    return (3 * width + 3) // 4 * 4


def resize_with_element(
    picture: npt.NDArray[np.uint8], size: Size, method: str
) -> npt.NDArray[np.uint8]:
    height, width, _ = picture.shape
    rows = np.zeros((height, row_stride(width)), np.uint8)
    rows[:, : 3 * width] = picture.reshape(height, -1)
    element = (
        f"cudavideoconvert method={method} add-borders=false"
        f" ! video/x-raw,format=RGB,width={size[0]},height={size[1]}"
    )
    resized = np.frombuffer(through(rows.tobytes(), "rgb", (width, height), element), np.uint8)
    padded = resized.reshape(size[1], row_stride(size[0]))
    return padded[:, : 3 * size[0]].reshape(size[1], size[0], 3)


def resize_with_pillow(
    picture: npt.NDArray[np.uint8], size: Size, method: str
) -> npt.NDArray[np.float32]:
    """Resize in mode "F", where Pillow neither rounds nor clamps between its two passes."""
    kernel = Image.Resampling[method.upper()]
    channels = [
        np.asarray(Image.fromarray(channel.astype(np.float32)).resize(size, kernel))
        for channel in picture.transpose(2, 0, 1)
    ]
    return np.stack(channels, axis=2).clip(0, 255).astype(np.float32)


def main() -> int:
    random = np.random.default_rng(1)
    failures = 0
    for (width, height), size in RESIZES:
        picture = random.integers(0, 256, (height, width, 3), dtype=np.uint8)
        for method in METHODS:
            ours = resize_with_element(picture, size, method)
            worst = float(np.abs(ours - resize_with_pillow(picture, size, method)).max())
            case = f"{width}x{height} to {size[0]}x{size[1]} by {method}"
            failures += not is_under(1, worst, "levels", case)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
