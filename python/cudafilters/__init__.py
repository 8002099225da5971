"""Files and cameras as PyTorch, CuPy or NumPy tensors, and tensors as files, by way of DLPack.

    for frame in cudafilters.open("a.mp4", size=(640, 640), dtype="float16"):
        tensor = torch.from_dlpack(frame)

This is a thin layer on GStreamer's elements, and needs the cudafilters plugin.
"""

from ._batches import Batch, batches
from ._errors import Error, NotInstalledError, PipelineWarning
from ._frame import DeviceType, Frame
from ._pipeline import Pipeline, frames
from ._video import Video
from ._video import open as open  # Not in `__all__`, where it would hide Python's own.
from ._writer import Writer

__all__ = [
    "Batch",
    "DeviceType",
    "Error",
    "Frame",
    "NotInstalledError",
    "Pipeline",
    "PipelineWarning",
    "Video",
    "Writer",
    "batches",
    "frames",
]
