"""Load short clips from random places in videos, for training. Usage: clips.py VIDEO..."""

import random
import sys

import torch

import cudafilters

FRAMES, STEP = 8, 2
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Clips:
    """A data set whose items are FRAMES x 3 x 224 x 224 floats."""

    def __init__(self, paths: list[str]) -> None:
        self.videos = [
            cudafilters.open(
                path, size=(224, 224), fit="cover", dtype="float32", mean=MEAN, std=STD
            )
            for path in paths
        ]

    def __len__(self) -> int:
        return len(self.videos)

    def __getitem__(self, index: int) -> torch.Tensor:
        video = self.videos[index]
        latest = max((video.duration or 0) - FRAMES * STEP / (video.fps or 1), 0)
        frames = video.frames(start=random.uniform(0, latest), count=FRAMES, step=STEP)
        return torch.stack([torch.from_dlpack(frame) for frame in frames])


if __name__ == "__main__":
    loader = torch.utils.data.DataLoader(
        Clips(sys.argv[1:]), batch_size=2, num_workers=2, multiprocessing_context="spawn"
    )
    for batch in loader:
        print(tuple(batch.shape))
