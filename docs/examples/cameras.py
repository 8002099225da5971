"""Run a model on eight cameras, or any number, in one batch. Usage: cameras.py URI..."""

import sys

import torch

import cudafilters


def main(cameras: list[str]) -> None:
    for batch in cudafilters.batches(cameras, size=(640, 640), fit="cover", dtype="float32"):
        for index, error in batch.errors.items():
            print(f"Camera {index} has failed: {error}")
        if batch.frames:
            pixels = torch.stack([torch.from_dlpack(frame) for frame in batch.frames])
            brightness = pixels.mean((1, 2, 3))  # Put your own model in its place.
            for index, value in zip(batch.indices, brightness.tolist(), strict=True):
                print(f"Camera {index}: {value:.1f}")


if __name__ == "__main__":
    main(sys.argv[1:])
