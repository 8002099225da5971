"""Hide what a model finds in a video, and keep its sound. Usage: hide.py INPUT OUTPUT"""

import sys

import torch

import cudafilters


def detect(pixels: torch.Tensor) -> list[list[int]]:
    """Return a box around all that is bright red. Put your own model in its place."""
    red, green, blue = pixels
    rows, columns = torch.where(red - green - blue > 0.7)
    if len(rows) == 0:
        return []
    return [[int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1]]


def main(source: str, target: str) -> None:
    with (
        cudafilters.open(source, size=(640, 640), dtype="float16") as video,
        cudafilters.Writer(target, filters="cudablur region=inside", keep_from=source) as out,
    ):
        for frame in video.frames(with_source=True):
            boxes = frame.to_source(detect(torch.from_dlpack(frame)))
            out.write(frame.source, boxes=boxes)


if __name__ == "__main__":
    main(*sys.argv[1:])
