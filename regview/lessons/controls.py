"""The sliders, drag handlers and seed inputs that several lessons declare."""

from collections.abc import Sequence
from typing import Any

from regview.figures.projection import compute_azimuth
from regview.formatting import escape_formulas
from regview.lessons.context import LessonContext
from regview.lessons.sample import Sample
from regview.live.controller import DragHandler
from regview.state.controls import Slider, find_nearest, make_steps


def add_slider_near(
    lesson: LessonContext, name: str, label: str, values: Sequence[float], default: float, **options: Any
) -> Slider:
    """Call `lesson.add_slider` with `default` moved to the nearest of `values`."""
    return lesson.add_slider(name, label, values, find_nearest(values, default), **options)


def bind_x_drag(slider: Slider) -> DragHandler:
    """Return a handler that sets `slider` to the drag handle's x."""
    return lambda _, x, y: slider.set_rounded(x)


def bind_y_drag(slider: Slider, base: float = 0) -> DragHandler:
    """Return a handler that sets `slider` to the drag handle's y minus `base`."""
    return lambda _, x, y: slider.set_rounded(y - base)


def bind_xy_drag(*sliders: Slider) -> DragHandler:
    """Return a handler that sets the first of `sliders` to the drag handle's x, and any second one to its y."""

    def handle_drag(_: int, x: float, y: float) -> None:
        for slider, value in zip(sliders, (x, y), strict=False):
            slider.set_rounded(value)

    return handle_drag


def add_azimuth_slider(lesson: LessonContext, default: float) -> Slider:
    """Declare the slider of `lesson` that rotates a `Projection3D`, starting at `default` degrees."""
    return lesson.add_slider("turn", "Turn", make_steps(-180, 180, 1), default, unit="degrees")


def bind_azimuth_drag(slider: Slider) -> DragHandler:
    """Return a handler that sets `slider` so that a `Projection3D`'s drag handle follows the pointer."""
    return lambda _, x, y: slider.set_value(round(compute_azimuth(x, y), 1))


def add_resampling_seed(lesson: LessonContext) -> int:
    """Declare the seed of the simulated samples of `lesson`."""
    return lesson.options.add_seed_input(0, "draws", "Seed for resampling")


def add_split_seed(lesson: LessonContext, name: str) -> int:
    """Declare the seed `name`, which selects the held-out rows of `lesson`."""
    return lesson.options.add_seed_input(0, name, "Seed for the split")


def add_points_download(lesson: LessonContext, sample: Sample, extra_columns: Sequence[str] = ()) -> None:
    """Declare a button in `lesson` that saves the predictors, the target and the built-in `extra_columns` of `sample`."""

    def build_csv() -> str:
        frame = sample.frame[[*sample.predictors, sample.target, *extra_columns]]
        return frame.to_csv(index=False, header=escape_formulas(frame.columns.to_series()).tolist())

    lesson.options.add_csv_download("Download as CSV", "points.csv", build_csv)
