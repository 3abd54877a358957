"""The fit, axis ranges and labels that the exponential views share."""

from typing import Any, cast

import numpy as np
import pandas as pd

import regcore
from regcore.models.exponential import ExponentialFit
from regview.figures.axes import AxisRange, compute_axis_range
from regview.formatting import format_quantity, truncate_label
from regview.lessons.sample import Sample

TERM_LABELS = frozendict(A="Amplitude A", k="Rate k", C="Level C")
_TIME_UNITS = frozenset({"year", "quarter", "month", "week", "day", "hour", "minute", "second"})


def fit_exponential(sample: Sample, offset: bool, origin: float = 0.0, **options: Any) -> ExponentialFit:
    """Fit `sample` with time counted from `origin`. `offset` includes C, and `options` go to `regcore.fit`."""
    frame = pd.DataFrame({sample.predictor: sample.x - origin, sample.target: sample.y})
    fit = regcore.fit(frame, sample.target, [sample.predictor], "exponential", offset=offset, **options)
    return cast(ExponentialFit, fit)


def compute_y_range(sample: Sample) -> AxisRange:
    """Return the target's range in `sample`. It includes a nearby zero, the asymptote of a curve without C."""
    low, high = sample.get_range(sample.target)
    return compute_axis_range([low, high, 0] if 0 < low < high / 2 else [low, high], padding=0.02)


def extend_x_range(sample: Sample, fraction: float) -> AxisRange:
    """Return the predictor's range in `sample`, extended to the right by `fraction` of its width."""
    width = float(np.ptp(sample.x))
    return compute_axis_range([sample.x.min() - 0.02 * width, sample.x.max() + fraction * width], padding=0.01)


def format_rate_unit(sample: Sample) -> str:
    """Return the unit of k for `sample`, such as "per day"."""
    unit = _get_duration_unit(sample)
    return f"per {unit.removesuffix('s')}" if unit else ""


def format_duration(sample: Sample, duration: float) -> str:
    """Return `duration` with the unit of `sample`'s predictor, or else in units of that column."""
    return format_quantity(duration, _get_duration_unit(sample) or f"units of {truncate_label(sample.predictor)}", 3)


def _get_duration_unit(sample: Sample) -> str:
    """Return the predictor's unit. A column that is named for a unit of time, such as "Year", has that unit."""
    unit = sample.get_unit(sample.predictor).removesuffix(" since 1970")
    name = sample.predictor.strip().casefold().removesuffix("s")
    return unit or (f"{name}s" if name in _TIME_UNITS else "")
