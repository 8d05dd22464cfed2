"""Running the two models in RapidOCR's wheel. One finds lines of text, and the other reads a line.

RapidOCR's own runner takes over half a second to import, which every scan would pay, and cannot
give the two models different numbers of threads.
"""

import os
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

Points = NDArray[np.float64]  # A line's corners, clockwise from where it starts; or many lines'.

THREADS = min(4, os.cpu_count() or 1)
LINE_HEIGHT = 48  # Pixels, as the model was trained.
MOST_LINES = 1000


class Letter(NamedTuple):
    text: str
    step: int  # where it came along its line
    sureness: float


class LineReading(NamedTuple):
    letters: list[Letter]  # spaces too
    steps: int

    @property
    def sureness(self) -> float:
        return float(np.mean([letter.sureness for letter in self.letters] or 0))


def find_lines(image: Image.Image) -> Points:
    """From the top of a picture whose sides are multiples of 32 pixels."""
    # For each pixel, how likely it is to be in the middle of a line.
    [likelihood] = _run(_session("det", THREADS), np.asarray(image))
    middles = cv2.dilate((likelihood > 0.3).astype(np.uint8), np.ones((2, 2), np.uint8))
    outlines, _ = cv2.findContours(middles, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    lines = []
    for outline in outlines[:MOST_LINES]:
        _, (width, height), _ = box = cv2.minAreaRect(outline)
        corners = cv2.boxPoints(box).astype(np.int32)
        if min(width, height) < 3 or _mean_within(corners, likelihood) < 0.5:
            continue
        margins = 1.6 * width * height / (width + height)  # The model was taught to leave them out.
        centre, (width, height), angle = cv2.minAreaRect(corners)
        lines.append(
            _clockwise(cv2.boxPoints((centre, (width + margins, height + margins), angle)))
        )
    lines.sort(key=lambda line: (line[0, 1], line[0, 0]))
    found: Points = np.reshape(lines, (-1, 4, 2)).round().clip(0, np.subtract(image.size, 1))
    return found


class LineReader:
    """Each call uses one thread, so that several lines can be read at once."""

    def __init__(self) -> None:
        self._session = _session("rec", 1)
        alphabet = self._session.get_modelmeta().custom_metadata_map["character"].splitlines()
        self._alphabet = ["", *alphabet, " "]

    def read(self, strip: Image.Image) -> LineReading:
        width = max(1, int(LINE_HEIGHT * strip.width / strip.height))
        pixels = cv2.resize(np.asarray(strip), (width, LINE_HEIGHT))
        padding = (0, 0), (0, max(0, LINE_HEIGHT - width)), (0, 0)
        likelihoods = _run(self._session, np.pad(pixels, padding, constant_values=128))
        # Each step along the line gives a letter or nothing. A wide letter takes several steps.
        best = likelihoods.argmax(axis=1)
        letters = [
            Letter(self._alphabet[best[step]], step, float(likelihoods[step, best[step]]))
            for step in np.flatnonzero(best * np.diff(best, prepend=0)).tolist()
        ]
        return LineReading(letters, len(best) * min(width, LINE_HEIGHT) // LINE_HEIGHT or 1)


@cache
def _session(model: str, threads: int) -> Any:
    # ONNX Runtime reports on its use to its maker, unless this is set before it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    path = files("rapidocr") / "models" / f"PP-OCRv6_{model}_small.onnx"
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def _run(session: Any, pixels: NDArray[Any]) -> Any:
    scaled = pixels.transpose(2, 0, 1).astype(np.float32, order="C") / 127.5 - 1
    return session.run(None, {"x": scaled[None]})[0][0]


def _mean_within(corners: NDArray[Any], values: NDArray[Any]) -> float:
    left, top = start = corners.min(axis=0).clip(0)
    right, bottom = corners.max(axis=0) + 1
    near = values[top:bottom, left:right]
    return cv2.mean(near, cv2.fillPoly(np.zeros(near.shape, np.uint8), [corners - start], [1]))[0]


def _clockwise(corners: NDArray[Any]) -> Points:
    left, right = np.split(corners[corners[:, 0].argsort()].astype(float), 2)
    return np.concatenate([left[left[:, 1].argsort()], right[right[:, 1].argsort()]])[[0, 2, 3, 1]]
