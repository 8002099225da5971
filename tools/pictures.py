#!/usr/bin/python3
"""Make the manual's pictures of the elements: the input on the left, and results beside it.

Usage: meson devenv -C build -w . tools/pictures.py docs/images
It draws its own inputs, and needs Pillow, GStreamer's text elements, and its bindings for Python.
"""

import os
import sys
import tempfile
from pathlib import Path

import gi
from PIL import Image, ImageDraw, ImageFont  # type: ignore[import-not-found, unused-ignore]

gi.require_version("Gst", "1.0")
gi.require_version("GstVideo", "1.0")
from gi.repository import Gst, GstVideo  # noqa: E402

SIZE = (256, 192)
GAP = 8
DETECTIONS = [("house", 22, 58, 100, 98), ("face", 152, 92, 40, 44), ("tree", 200, 62, 52, 96)]
LENS = "cudalens intrinsics=200,200,127.5,95.5"
BAYER = "cudavideoconvert ! rgb2bayer ! video/x-bayer,format=rggb ! cudademosaic"
CORNERS = ((44, 30), (222, 12), (236, 178), (28, 150))
FIELDS = (
    "videotestsrc pattern=ball num-buffers=16 foreground-color=0xffffe020 "
    "! video/x-raw,format=Y444,width=128,height=96 ! interlace field-pattern=1:1"
)
AS_FRAMES = "capssetter caps=video/x-raw,interlace-mode=progressive"
ENLARGE = "cudavideoconvert method=nearest ! video/x-raw,width=256,height=192"

# What each panel's pipeline does to the scene.
PICTURES = {
    "convert": [
        "identity",
        "cudavideoconvert ! video/x-raw,width=192,height=192,pixel-aspect-ratio=1/1",
        "cudavideoconvert crop-to-fill=true ! video/x-raw,width=192,height=192",
    ],
    "flip": ["identity", "cudaflip video-direction=90r", "cudavflip"],
    "warp": [
        "cudawarp angle=8 crop-to-fill=true",
        "cudawarp angle=8 crop-to-fill=true ! cudawarp angle=-8",
        "cudawarp angle=8 crop-to-fill=true ! cudawarp angle=-8 crop-to-fill=true",
    ],
    "lens": [
        f"{LENS} distortion=0.3",
        f"{LENS} distortion=0.3 ! {LENS} distortion=0.5,0,0,0,0,0.8 zoom=1.02",
    ],
    "demosaic": [
        f"cudalut location=sensor.cube ! {BAYER}",
        f"cudalut location=sensor.cube ! {BAYER} auto-white-balance=true",
    ],
    "balance": [
        "cudabalance contrast=0.3 saturation=0.3 brightness=0.3",
        "cudabalance contrast=0.3 saturation=0.3 brightness=0.3 ! cudabalance auto-levels=true",
    ],
    "lut": ["identity", "cudalut location=warm.cube"],
    "gray": ["identity", "cudagray"],
    "invert": ["identity", "cudainvert"],
    "blur": [f"cudablur roi-type=face mode={mode}" for mode in ("gaussian", "pixelate", "fill")],
    "overlay": [
        "identity",
        'timeoverlay font-desc="Sans 24" valignment=bottom xpad=8 ypad=4 '
        "! cudaoverlay location=logo.png x=-9 y=8 alpha=0.8",
    ],
}


def draw_scene() -> Image.Image:
    """Return a house, a person and a tree, drawn large so that their edges come out smooth."""
    scale = 4
    scene = Image.new("RGB", (SIZE[0] * scale, SIZE[1] * scale), "#a8d0f0")
    pen = ImageDraw.Draw(scene)
    for shape, colour, points in [
        (pen.ellipse, "#fff0a0", (120, 14, 152, 46)),
        (pen.rectangle, "#70a858", (0, 140, 256, 192)),
        (pen.rectangle, "#f8f4ec", (32, 96, 112, 154)),
        (pen.polygon, "#c03830", (24, 96, 72, 60, 120, 96)),
        (pen.rectangle, "#684028", (44, 116, 62, 154)),
        (pen.rectangle, "#284868", (76, 110, 100, 132)),
        (pen.rectangle, "#684028", (222, 110, 230, 156)),
        (pen.ellipse, "#286838", (202, 64, 250, 122)),
        (pen.rectangle, "#c84880", (154, 134, 190, 180)),
        (pen.ellipse, "#e8b890", (154, 94, 190, 134)),
        (pen.ellipse, "#181818", (162, 106, 168, 112)),
        (pen.ellipse, "#181818", (176, 106, 182, 112)),
        (pen.ellipse, "#902828", (165, 121, 179, 126)),
    ]:
        shape([scale * each for each in points], fill=colour)
    return scene.reduce(scale)


def draw_board() -> Image.Image:
    """Return a board with ruled lines, as a camera sees it from the side, at CORNERS."""
    scale = 4
    wall = Image.new("RGB", (SIZE[0] * scale, SIZE[1] * scale), "#686058")
    pen = ImageDraw.Draw(wall)
    top_left, top_right, bottom_right, bottom_left = (complex(*at) * scale for at in CORNERS)

    def line(*ends: complex, colour: str) -> None:
        pen.line([(end.real, end.imag) for end in ends], fill=colour, width=3 * scale)

    pen.polygon([(x * scale, y * scale) for x, y in CORNERS], fill="#f8f8f0")
    for share in (0.2, 0.4, 0.6, 0.8):
        left = top_left + (bottom_left - top_left) * share
        right = top_right + (bottom_right - top_right) * share
        line(left + (right - left) * 0.1, left + (right - left) * (1.1 - share), colour="#2848a0")
    line(top_left, top_right, bottom_right, bottom_left, top_left, colour="#c03830")
    return wall.reduce(scale)


def write_inputs() -> None:
    logo = Image.new("RGBA", (64, 26))
    pen = ImageDraw.Draw(logo)
    pen.rounded_rectangle((0, 0, 63, 25), 8, fill="#203060")
    pen.text((32, 13), "LOGO", font=ImageFont.truetype("DejaVuSans-Bold.ttf", 15), anchor="mm")
    logo.save("logo.png")
    Path("sensor.cube").write_text("LUT_1D_SIZE 2\n0 0 0\n0.5 0.95 0.6\n")
    Path("warm.cube").write_text("LUT_1D_SIZE 3\n0.1 0 0.05\n0.7 0.45 0.3\n1 0.9 0.65\n")


def last_frame(description: str, buffer: Gst.Buffer | None = None) -> Image.Image:
    """Run a pipeline to its end. The buffer is for its appsrc."""
    pipeline = Gst.parse_launch(
        f"{description} ! cudavideoconvert ! video/x-raw,format=RGBx ! appsink name=out sync=false"
    )
    pipeline.set_state(Gst.State.PLAYING)
    if buffer:
        pipeline.get_by_name("in").emit("push-buffer", buffer)
        pipeline.get_by_name("in").emit("end-of-stream")
    ends = Gst.MessageType.EOS | Gst.MessageType.ERROR
    last = None
    while sample := pipeline.get_by_name("out").emit("try-pull-sample", 10 * Gst.SECOND):
        last = sample
    message = pipeline.get_bus().timed_pop_filtered(10 * Gst.SECOND, ends)
    pipeline.set_state(Gst.State.NULL)
    if message and message.type == Gst.MessageType.ERROR:
        sys.exit(f"{description}: {message.parse_error()[0].message}")
    if last is None:
        sys.exit(f"{description} gave no frame")
    caps = last.get_caps().get_structure(0)
    size = (caps.get_value("width"), caps.get_value("height"))
    pixels = last.get_buffer().extract_dup(0, last.get_buffer().get_size())
    return Image.frombytes("RGB", size, pixels, "raw", "RGBX")


def filtered(scene: Image.Image, filters: str) -> Image.Image:
    """Return what the filters make of a scene that comes with a detector's boxes."""
    buffer = Gst.Buffer.new_wrapped(scene.tobytes())
    buffer.pts, buffer.duration = 83 * Gst.SECOND, Gst.SECOND
    for detection in DETECTIONS:
        GstVideo.buffer_add_video_region_of_interest_meta(buffer, *detection)
    caps = f"video/x-raw,format=RGB,width={scene.width},height={scene.height},framerate=1/1"
    source = f"appsrc name=in format=time caps={caps},pixel-aspect-ratio=1/1"
    return last_frame(f"{source} ! {filters}", buffer)


def save(panels: list[Image.Image], path: Path) -> None:
    width = sum(panel.width + GAP for panel in panels) - GAP
    row = Image.new("RGB", (width, max(panel.height for panel in panels)), "white")
    x = 0
    for panel in panels:
        row.paste(panel, (x, 0))
        x += panel.width + GAP
    row.save(path, optimize=True)


def main(folder: Path) -> None:
    Gst.init(None)
    write_inputs()
    scene = draw_scene()
    for name, panels in PICTURES.items():
        save([filtered(scene, each) for each in panels], folder / f"{name}.png")
    board, corners = draw_board(), ";".join(f"{x},{y}" for x, y in CORNERS)
    save([board, filtered(board, f'cudawarp corners="{corners}"')], folder / "corners.png")
    woven, whole = f"{FIELDS} ! {AS_FRAMES}", f"{FIELDS} ! cudavideodeinterlace fields=first"
    save([last_frame(f"{each} ! {ENLARGE}") for each in (woven, whole)], folder / "deinterlace.png")
    gradient = "cudagradientsrc num-buffers=1 ! video/x-raw,width=256,height=128"
    save([last_frame(gradient)], folder / "gradient.png")


if __name__ == "__main__":
    output = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        main(output)
