"""The lesson's training, validation and test rows, and the figure parts that its views share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regcore.degrees import compute_max_degree
from regcore.errors import DataError
from regcore.examples import GroundTruth
from regcore.generalization import Rows, draw_holdout_rows, split_train_validation_test
from regcore.linalg.arrays import FloatArray
from regview.figures import marks
from regview.figures.axes import Axis, Figure, build_axis, build_figure
from regview.figures.common import build_scatter_figure
from regview.figures.marks import Trace
from regview.figures.palette import FIT_STYLE, TRUTH_STYLE
from regview.figures.validation import ErrorCurve, ErrorCurvePlot
from regview.lessons.sample import Sample
from regview.live.frame import Readout

_CLIP_MARGIN = 4  # In heights of the figure: far enough that a clipped curve leaves it at the correct slope.


@dataclass(frozen=True, eq=False)
class PolynomialViewModel:
    """With a known truth, `train` is all of `original` and the held-out rows are simulated. Otherwise it is split.

    Editing `train` changes neither the truth nor the held-out rows.
    """

    original: Sample
    train: Sample
    validation: Rows
    test: Rows
    seed: int

    @property
    def truth(self) -> GroundTruth | None:
        return self.original.truth

    @property
    def max_degree(self) -> int:
        return compute_max_degree(self.train.x)

    @cached_property
    def truth_trace(self) -> Trace | None:
        if self.truth is None:
            return None
        grid = self.make_grid()
        return marks.build_line("Truth", grid, self.truth.mean(grid), TRUTH_STYLE, width=2)

    def require_truth(self) -> GroundTruth:
        """Return `truth`. Raise DataError if it is unknown."""
        if self.truth is None:
            raise DataError(
                "This view measures distances from the true curve, which nobody knows for real data. "
                "Choose an example or the data generator."
            )
        return self.truth

    def make_grid(self, point_count: int = 200) -> FloatArray:
        """Return `point_count` Chebyshev points over the data: densest at the ends, where polynomials oscillate."""
        x = np.concatenate([self.original.x, self.train.x])
        return x.min() + np.ptp(x) * np.sin(np.linspace(0, np.pi / 2, point_count)) ** 2

    def clip_curves(self, curves: FloatArray) -> FloatArray:
        """Clip `curves` well outside the y axis, because huge values are slow to serialize and draw."""
        low, high = self.train.get_range(self.train.target)
        margin = _CLIP_MARGIN * (high - low)
        return np.clip(curves, low - margin, high + margin)

    def build_data_figure(self, title: str, traces: Iterable[Trace | None], hint: str = "") -> Figure:
        """Return a figure with `title` and `hint` on the data's axes, with `traces` over the truth if it is known."""
        return build_scatter_figure(title, self.train, [self.truth_trace, *traces], hint=hint)

    def build_coefficient_figure(self, coefficients: FloatArray, max_degree: int, *, are_powers: bool) -> Figure:
        """Plot the magnitudes of `coefficients` over indices up to `max_degree`, labeled as powers if `are_powers`.

        The y axis depends only on the data, so neither the degree nor the penalty moves it.
        """
        scale = 10.0 ** np.round(np.log10(np.std(self.original.y) or 1.0))
        low = scale / 1e3
        high = scale * 1e7
        magnitudes = np.clip(np.abs(coefficients), low, high)
        indices = np.arange(1.0, len(magnitudes) + 1)
        bars = marks.build_vertical_segments("Coefficients", indices, low, magnitudes, FIT_STYLE, width=7, legend=False)
        x_axis = build_degree_axis(max_degree, "Power of u" if are_powers else "Function, from the left")
        y_axis = build_axis("Size, log scale", (low, high), log=True)
        hint = "u is x rescaled to run from −1 to 1." if are_powers else ""
        return build_figure("Coefficients", [bars], x_axis, y_axis, hint=hint)


def build_view_model(sample: Sample, seed: int) -> PolynomialViewModel:
    """Simulate or split off the held-out rows for `sample`, with `seed`."""
    if not compute_max_degree(sample.x):
        raise DataError(f"Every row has the same {sample.predictor}, so there is no curve to fit. Choose other data.")
    if sample.truth:
        return PolynomialViewModel(sample, sample, *draw_holdout_rows(sample.x, sample.truth, seed), seed)
    train_rows, validation_rows, test_rows = split_train_validation_test(len(sample.x), seed)
    axis_ranges = {name: sample.get_range(name) for name in (sample.predictor, sample.target)}
    return PolynomialViewModel(
        sample,
        train=replace(sample, frame=sample.frame.iloc[train_rows], axis_ranges=axis_ranges),
        validation=(sample.x[validation_rows], sample.y[validation_rows]),
        test=(sample.x[test_rows], sample.y[test_rows]),
        seed=seed,
    )


def build_degree_axis(max_degree: int, title: str = "Degree") -> Axis:
    """Return an integer axis from 0 to `max_degree`, labeled `title`."""
    return build_axis(title, (-0.6, max_degree + 0.6), dtick=5 if max_degree > 10 else 1)


def build_degree_error_plot(title: str, curves: Sequence[ErrorCurve]) -> ErrorCurvePlot:
    """Return a log-scale plot with `title` of `curves`, whose errors are indexed by degree."""
    degree_count = len(curves[0].errors)
    return ErrorCurvePlot(title, np.arange(degree_count), build_degree_axis(degree_count - 1), curves, log=True)


def build_largest_coefficient_readout(coefficients: FloatArray) -> Readout:
    """Return the largest magnitude in `coefficients`, which is undefined if there are none."""
    return Readout("Largest coefficient", float(np.abs(coefficients).max()) if len(coefficients) else np.nan)
