#!/usr/bin/env python3
"""Run a small PyTorch network on a video file, letterboxed to 640x640.

The network finds the reddest spot. Its weights are written out here, so that there is nothing to
download: put your own model in its place. Usage: find_red.py VIDEO
"""

import sys
from pathlib import Path

import torch

import cudafilters

SIDE = 640
CELL = 16


def make_network() -> torch.nn.Module:
    """Return a network from 1x3xHxW colours to how red each cell is, from 0 to 1."""
    redness = torch.nn.Conv2d(3, 1, kernel_size=1, bias=False)
    redness.weight.data = torch.tensor([1.0, -1.0, -1.0]).view(1, 3, 1, 1)
    return torch.nn.Sequential(redness, torch.nn.ReLU(), torch.nn.AvgPool2d(CELL)).eval()


def main(video: str) -> None:
    """Print each frame's time, and the spot's place in the letterboxed picture."""
    network = make_network()
    # A fixed size with square pixels makes cudavideoconvert add borders.
    description = (
        f"uridecodebin uri={Path(video).resolve().as_uri()} caps=video/x-raw(ANY) "
        "! cudavideoconvert "
        f"! video/x-raw,format=RGBP,width={SIDE},height={SIDE},pixel-aspect-ratio=1/1"
    )
    for frame in cudafilters.frames(description):
        pixels = torch.from_dlpack(frame)  # On the GPU if there is one.
        with torch.inference_mode():
            cells = network.to(frame.device)(pixels.unsqueeze(0) / 255)[0, 0]
        row, column = divmod(int(cells.argmax()), SIDE // CELL)
        x, y = column * CELL + CELL // 2, row * CELL + CELL // 2
        print(f"{(frame.pts or 0) / 1e9:.3f} s: {cells.max():.0%} red at {x},{y}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        main(sys.argv[1])
    except cudafilters.Error as error:
        sys.exit(str(error))
