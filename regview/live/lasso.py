"""The rows of a figure that lie inside a lasso."""

import numpy as np
from numpy.typing import ArrayLike

from regcore.linalg.arrays import BoolArray, FloatArray
from regview.figures.axes import Figure

_MAX_VERTEX_COUNT = 2000  # Bounds the work for one event. A longer outline is thinned.


def find_enclosed_rows(figure: Figure, outline_x: ArrayLike, outline_y: ArrayLike) -> list[int]:
    """Return the ids of the selectable points of `figure` in the polygon with vertices at `outline_x` and `outline_y`."""
    vertices = np.column_stack([outline_x, outline_y]).astype(float)
    vertices = vertices[:: 1 + len(vertices) // _MAX_VERTEX_COUNT]
    rows: list[int] = []
    for trace in figure["data"]:
        if trace["meta"].get("rows"):
            is_inside = _mark_enclosed_points(np.asarray(trace["x"], float), np.asarray(trace["y"], float), vertices)
            rows += np.asarray(trace["customdata"])[is_inside].tolist()
    return rows


def _mark_enclosed_points(x: FloatArray, y: FloatArray, vertices: FloatArray) -> BoolArray:
    """Apply the even-odd rule. With the points sorted by `y`, each edge visits only those that are level with it."""
    order = np.argsort(y)
    sorted_x = x[order]
    sorted_y = y[order]
    is_odd = np.zeros(len(order), bool)
    for (x0, y0), (x1, y1) in zip(vertices, np.roll(vertices, 1, axis=0), strict=True):
        level = slice(*np.searchsorted(sorted_y, sorted([y0, y1])))
        is_odd[level] ^= sorted_x[level] < x0 + (sorted_y[level] - y0) / (y1 - y0) * (x1 - x0)
    is_inside = np.empty_like(is_odd)
    is_inside[order] = is_odd
    return is_inside
