"""Frames from GStreamer as PyTorch, CuPy or NumPy tensors, by way of DLPack.

    for frame in cudafilters.frames("filesrc location=a.mp4 ! decodebin ! cudavideoconvert"):
        tensor = torch.from_dlpack(frame)

This is a thin layer on the element cudatensorsink, and needs the cudafilters plugin.
"""

from ._errors import Error, NotInstalledError, PipelineWarning
from ._frame import DeviceType, Frame
from ._pipeline import Pipeline, frames

__all__ = [
    "DeviceType",
    "Error",
    "Frame",
    "NotInstalledError",
    "Pipeline",
    "PipelineWarning",
    "frames",
]
