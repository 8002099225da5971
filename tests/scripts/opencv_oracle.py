#!/usr/bin/python3
"""Compare cudalens's maps with OpenCV's, for calibrations that OpenCV writes, and
cudawarp's pictures with those of warpPerspective.

Usage: opencv_oracle.py [cpu|cuda]
"""

import sys
import tempfile
from pathlib import Path

from oracle import is_under, through

try:
    import cv2  # type: ignore[import-not-found, unused-ignore]
    import numpy as np
    import numpy.typing as npt
except ImportError:
    print("skipped: needs python3-opencv and python3-numpy")
    sys.exit(77)

Map = npt.NDArray[np.float64]

SIZE = (640, 480)
LEVELS_A_PIXEL = 100
CAMERA = np.array([[520.5, 0, 327.2], [0, 515.25, 236.9], [0, 0, 1]])
RECTIFICATION = cv2.Rodrigues(np.array([0.02, -0.03, 0.01]))[0]
PROJECTION = np.array([[470.0, 0, 315, -28], [0, 470, 244, 0], [0, 0, 1, 0]])
LENSES = {
    "barrel": [-0.28, 0.07, 0.0018, -0.0003, 0.02],
    "pincushion": [0.12, -0.03, 0, 0],
    "rational": [0.9, -0.2, 0.001, 0.002, -0.01, 1.2, 0.05, -0.07],
    "prism": [-0.2, 0.05, 0.001, 0.002, 0.01, 0.02, 0.01, 0.003, 0.004, -0.002, 0.003, 0.001],
    "fisheye": [-0.04, 0.01, -0.012, 0.003],
}


def write_calibration(path: Path, lens: str, rectified: bool) -> None:
    file = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    file.write("image_width", SIZE[0])
    file.write("image_height", SIZE[1])
    file.write("fisheye_model", int(lens == "fisheye"))
    letters = path.stem == "letters"
    file.write("K" if letters else "camera_matrix", CAMERA)
    file.write("D" if letters else "distortion_coefficients", np.array([LENSES[lens]]))
    if rectified:
        file.write("rectification_matrix", RECTIFICATION)
        file.write("projection_matrix", PROJECTION)
    file.release()


def map_of_element(path: Path, zoom: float) -> Map:
    """A ramp comes out as the place that each pixel was taken from."""
    rows, columns = np.indices(SIZE[::-1]) * LEVELS_A_PIXEL
    element = f"cudalens location={path} zoom={zoom}"
    places = [
        np.frombuffer(through(ramp.astype("<u2").tobytes(), "gray16-le", SIZE, element), "<u2")
        for ramp in (columns, rows)
    ]
    return np.stack(places, axis=1) / LEVELS_A_PIXEL


def map_of_opencv(lens: str, rectified: bool, zoom: float) -> Map:
    module = cv2.fisheye if lens == "fisheye" else cv2
    rotation, new_camera = (RECTIFICATION, PROJECTION[:, :3]) if rectified else (np.eye(3), CAMERA)
    zoomed = new_camera @ np.diag([zoom, zoom, 1])
    places = module.initUndistortRectifyMap(
        CAMERA, np.array(LENSES[lens]), rotation, zoomed, SIZE, cv2.CV_32FC1
    )
    return np.stack(places, axis=2).reshape(-1, 2).astype(np.float64)


def agrees(path: Path, lens: str, rectified: bool, zoom: float) -> bool:
    write_calibration(path, lens, rectified)
    theirs = map_of_opencv(lens, rectified, zoom)
    inside = ((theirs >= 0) & (theirs <= np.array(SIZE) - 1)).all(axis=1)
    worst = float(np.abs(map_of_element(path, zoom) - theirs)[inside].max())
    case = f"{lens}{', rectified' if rectified else ''} at zoom {zoom} in {path.name}"
    return is_under(1 / 32, worst, "pixels", case)


def warps_alike(corners: list[tuple[float, float]], angle: float, zoom: float) -> bool:
    """OpenCV has pixel centres at whole numbers, anticlockwise angles, and steps of 1/32 pixel."""
    width, height = SIZE
    noise = np.random.default_rng(1).integers(0, 256, (height // 16, width // 16), np.uint8)
    picture = cv2.resize(noise, SIZE, interpolation=cv2.INTER_CUBIC)
    square = [(0, 0), (width, 0), (width, height), (0, height)]
    squaring = cv2.getPerspectiveTransform(
        np.array(corners, np.float32) - 0.5, np.array(square, np.float32) - 0.5
    )
    turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), -angle, zoom)
    theirs = cv2.warpPerspective(picture, np.vstack([turn, [0, 0, 1]]) @ squaring, SIZE)
    text = ";".join(f"{x},{y}" for x, y in corners)
    element = f'cudawarp corners="{text}" angle={angle} zoom={zoom}'
    ours = np.frombuffer(through(picture.tobytes(), "gray8", SIZE, element), np.uint8)
    # At the border's edge, 1/64 pixel each way is up to 6 levels.
    worst = float(np.abs(ours.astype(int) - theirs.ravel()).max())
    return is_under(7, worst, "levels", element)


def main() -> int:
    with tempfile.TemporaryDirectory() as directory:
        results = [
            agrees(Path(directory, name), lens, rectified, zoom)
            for lens in LENSES
            for name, rectified, zoom in (
                ("lens.yml", False, 1),
                ("letters.json", False, 0.7),
                ("lens.xml", True, 1),
            )
        ]
    results += [
        warps_alike([(90.5, 60), (560, 25), (600, 450.25), (40, 400)], 0, 1),
        warps_alike([(600, 20), (30, 50), (-20, 500), (610, 430)], 17, 0.8),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
