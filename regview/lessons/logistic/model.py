"""The fit that the logistic views share, and their common traces and axis."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

import regcore
from regcore.design.variables import fit_categorical_variable
from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray, is_constant
from regcore.models.logistic import PENALTY_RECOMMENDATION, LogisticFit
from regcore.sigmoid import Sigmoid, sigmoid_of
from regview.figures import marks
from regview.figures.axes import Axis, AxisRange, build_axis
from regview.figures.marks import Trace
from regview.figures.palette import get_series_style
from regview.formatting import truncate_label
from regview.lessons.sample import Sample

POSITIVE_STYLE = get_series_style(1)
NEGATIVE_STYLE = get_series_style(2)
PROBABILITY_RANGE = (-0.13, 1.13)

# In units of probability, for rows with equal x. The stack must fit within PROBABILITY_RANGE.
_MAX_STACK_SPACING = 0.03
_MAX_STACK_HEIGHT = 0.09
_GRID_SIZE = 161


def get_class_labels(sample: Sample) -> tuple[object, ...]:
    """Return the two values of `sample`'s target in sorted order, or raise `DataError` if only one occurs."""
    variable, _ = fit_categorical_variable(sample.frame[sample.target])
    if len(variable.levels) != 2:
        raise DataError(f"{sample.target} is always {variable.levels[0]} in the rows used. Choose other columns.")
    return variable.levels


@dataclass(frozen=True, eq=False)
class LogisticViewModel:
    """A logistic regression of `sample`. From `degree` 2, the product of the predictors is also a term."""

    sample: Sample
    positive: object
    negative: object
    penalty: float = 0.0
    degree: int = 1

    @cached_property
    def fit(self) -> LogisticFit:
        sample = self.sample
        options: dict[str, Any] = {"positive": self.positive, "penalty": self.penalty}
        if self.degree > 1:
            options |= {"degree": self.degree, "interactions": [sample.predictors]}
        return cast(LogisticFit, regcore.fit(sample.frame, sample.target, sample.predictors, "logistic", **options))

    @cached_property
    def y(self) -> FloatArray:
        return (self.sample.frame[self.sample.target] == self.positive).to_numpy(float)

    @cached_property
    def probabilities(self) -> FloatArray:
        return self.fit.rows["fitted"].to_numpy()

    @property
    def separation_message(self) -> str:
        """The fit's separation note without its advice on the Python API. Empty if the classes overlap."""
        for note in self.fit.notes:
            if note.kind == "separation":
                return note.message.removesuffix(PENALTY_RECOMMENDATION).strip()
        return ""

    @property
    def notes(self) -> list[str]:
        """The fit's notes, except separation and the positive class, which the views show more prominently."""
        messages = []
        for note in self.fit.notes:
            if note.kind == "penalized":
                messages.append(f"Penalty λ = {self.penalty:g} shrinks the fit, so it has no intervals.")
            elif note.kind not in ("separation", "positive_class"):
                messages.append(note.message)
        return messages

    @property
    def event_label(self) -> str:
        return f"{truncate_label(self.sample.target)} is {truncate_label(self.positive)}"

    @property
    def curve_label(self) -> str:
        return "Penalized fit" if self.penalty else "Best curve"

    @property
    def loss_label(self) -> str:
        """A penalized fit does not minimize the cross-entropy, so it is not called the best."""
        return "Penalized fit's cross-entropy" if self.penalty else "Best cross-entropy"

    @cached_property
    def curve(self) -> Sigmoid:
        """The fit on one predictor. Raises `DataError` if the predictor is constant or separates the classes."""
        if is_constant(self.sample.x):
            raise DataError(f"{self.sample.predictor} has only one value. Choose another predictor under Options.")
        if self.separation_message:
            raise DataError(f"{self.separation_message} For a curve, turn on Penalized fit under Options.")
        return sigmoid_of(self.fit)


def build_class_traces(model: LogisticViewModel, legend: bool = True) -> list[Trace]:
    """Return `model`'s positive rows at 1 and negative rows at 0, with `legend` entries. Ties in x stack outward."""
    traces = []
    for label, level, direction, style in [
        (model.positive, 1, 1, POSITIVE_STYLE),
        (model.negative, 0, -1, NEGATIVE_STYLE),
    ]:
        x = model.sample.x[model.y == level]
        tie_ranks = pd.Series(x).groupby(x).cumcount().to_numpy()
        spacing = min(_MAX_STACK_SPACING, _MAX_STACK_HEIGHT / max(tie_ranks.max(), 1))
        y = level + direction * tie_ranks * spacing
        hover = f"{marks.format_hover_field('x', x)}<extra></extra>"
        name = truncate_label(label)
        traces.append(marks.build_points(name, x, y, symbol=style.symbol, size=7, hovertemplate=hover, legend=legend))
    return traces


def build_probability_axis(model: LogisticViewModel, limits: AxisRange = PROBABILITY_RANGE) -> Axis:
    """Return the axis for the probability of `model`'s positive class, over `limits`."""
    ticks = {tick: f"{tick:g}" for tick in (0, 0.25, 0.5, 0.75, 1)}
    return build_axis(f"Probability that {model.event_label}", limits, ticks=ticks)


def build_x_grid(x_range: AxisRange) -> FloatArray:
    """Return the x values at which curves are drawn over `x_range`."""
    return np.linspace(*x_range, _GRID_SIZE)
