"""The data, fits and checks that the diagnostics views share, cached by fault strength."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, cast

import numpy as np
import pandas as pd

import regcore
from regcore import DataError
from regcore.design.variables import convert_to_floats, is_numeric_column
from regcore.diagnostics import FAULTS, Check, diagnose, generate_faulty_data
from regcore.linalg.arrays import BoolArray
from regcore.models.ols import LeastSquaresFit
from regcore.teaching.variance_weights import estimate_variance_weights
from regview.figures import marks
from regview.figures.axes import AxisRange, compute_axis_range
from regview.figures.diagnostics import ResidualAxisRanges, ResidualPlots, compute_shared_ranges
from regview.figures.marks import Trace
from regview.figures.palette import DATA_STYLE, SERIES_STYLES, TraceStyle
from regview.lessons.sample import Sample

type FitKeywords = Mapping[str, Any]

# In order of priority: a misspecified mean often triggers the later checks too.
CHECK_INTERPRETATIONS = frozendict(
    curvature="The model is missing a nonlinear term.",
    groups="A missing group, if it is strong enough, shows as clusters.",
    influence="Look for a recording error, and compare the fits with and without such rows.",
    spread="A funnel means unequal variance.",
    autocorrelation="That is autocorrelation: the rows are not independent.",
    normality="Of all the faults, this one matters least to the line itself.",
)
_RANGE_STRENGTHS = (0, 0.5, 0.8, 1)  # Axes that contain the data at these strengths contain them at all others.


@dataclass(frozen=True, eq=False)
class DiagnosticsViewModel:
    """`sample` without its `excluded_rows`. With a `fault`, the rows are regenerated from `seed` at each strength.

    `group` names the column that the groups check tests. In the methods, `changes` are extra keywords for `regcore.fit`.
    """

    sample: Sample
    fault: str | None = None
    seed: int = 0
    group: str | None = None
    is_time_ordered: bool = False
    excluded_rows: frozenset[int] = frozenset()
    _private_cache: dict[str, Any] = field(default_factory=dict, init=False)

    @cached_property
    def without_exclusions(self) -> DiagnosticsViewModel:
        return replace(self, excluded_rows=frozenset()) if self.excluded_rows else self

    @property
    def range_strengths(self) -> tuple[float, ...]:
        """The strengths whose data a fixed axis must contain."""
        return _RANGE_STRENGTHS if self.fault else (0,)

    @property
    def weight_column(self) -> str:
        """The value of the `weights` keyword that has `fit_rows` estimate them. It differs from the fitted columns."""
        return f"weight for {self.sample.target} by {self.sample.predictor}"

    @cached_property
    def _is_included(self) -> BoolArray:
        return ~np.isin(self.sample.row_ids, list(self.excluded_rows))

    def get_cached[T](self, strength: float, key: str, compute: Callable[[], T]) -> T:
        """Return the result of `compute`, cached under `strength` and `key`. Sessions share those of generated data."""
        cache = self._private_cache
        if self.fault:
            cache = _get_shared_cache(self.fault, float(strength), self.seed, self.excluded_rows)
        if key not in cache:
            cache[key] = compute()
        return cast(T, cache[key])

    def get_all_rows(self, strength: float) -> pd.DataFrame:
        """Return the data at `strength`, including the excluded rows."""
        fault = self.fault
        if not fault:
            return self.sample.frame

        def generate_rows() -> pd.DataFrame:
            return generate_faulty_data(fault, strength, self.seed).frame.set_axis(self.sample.frame.index)

        return self.get_cached(strength, "rows", generate_rows)

    def get_included_rows(self, strength: float) -> pd.DataFrame:
        """Return the data at `strength` without the excluded rows. Raise DataError if no row remains."""
        frame = self.get_all_rows(strength)
        if len(self.excluded_rows) == len(frame):
            raise DataError("Every row is excluded. Restore them.")
        return frame[self._is_included] if self.excluded_rows else frame

    def get_fit(self, strength: float, changes: FitKeywords | None = None) -> LeastSquaresFit:
        """Return the fit to the included rows at `strength`, with `changes`."""
        return self.get_cached(
            strength, f"fit {changes or {}}", lambda: self.fit_rows(self.get_included_rows(strength), changes)
        )

    def fit_rows(self, frame: pd.DataFrame, changes: FitKeywords | None = None) -> LeastSquaresFit:
        """Fit the sample's target on its predictor in `frame`, with `changes`."""
        keywords = {"predictors": [self.sample.predictor], **(changes or {})}
        if "weights" in keywords:
            x, y = (convert_to_floats(frame[name]) for name in (self.sample.predictor, self.sample.target))
            frame = frame.assign(**{self.weight_column: estimate_variance_weights(x, y)})
        return cast(LeastSquaresFit, regcore.fit(frame, self.sample.target, **keywords))

    def get_checks(self, strength: float, changes: FitKeywords | None = None) -> dict[str, Check]:
        """Return the checks of the fit at `strength` with `changes`."""

        def run_checks() -> dict[str, Check]:
            fit = self.get_fit(strength, changes)
            omitted_group = None
            if self.group and self.group not in fit.model_frame.design.variables:
                omitted_group = self.sample.frame[self.group]  # The group labels do not depend on `strength`.
            return diagnose(fit, time_ordered=self.is_time_ordered, group=omitted_group)

        return self.get_cached(strength, f"checks {changes or {}}", run_checks)

    def build_plots(self, fit: LeastSquaresFit) -> ResidualPlots:
        """Return the residual plots of `fit`, in the unit of the sample's target."""
        return ResidualPlots(fit, unit=self.sample.get_unit(self.sample.target))

    def build_points(
        self, frame: pd.DataFrame, name: str = "Data", style: TraceStyle = DATA_STYLE, **attributes: Any
    ) -> Trace:
        """Return the rows of `frame` as selectable points. `name`, `style` and `attributes` go to `build_points`."""
        x = convert_to_floats(frame[self.sample.predictor])
        y = convert_to_floats(frame[self.sample.target])
        size = marks.get_marker_size(len(self.sample.row_ids))
        return marks.build_points(name, x, y, style, row_ids=frame.index.to_numpy(), size=size, **attributes)

    def compute_residual_ranges(self, changes: FitKeywords | None = None) -> ResidualAxisRanges:
        """Return axis ranges that contain the residuals of the model with `changes` at every strength."""
        fits = [self.get_fit(strength, changes) for strength in self.range_strengths]
        return compute_shared_ranges([self.build_plots(fit) for fit in fits])

    def compute_target_range(self) -> AxisRange:
        """Return an axis range that contains the target at every strength."""
        target = self.sample.target
        if not self.fault:
            return self.sample.get_range(target)
        return compute_axis_range(*(self.get_all_rows(strength)[target] for strength in self.range_strengths))

    def find_primary_alarm(self, checks: Mapping[str, Check]) -> Check | None:
        """Return the alarm in `checks` that matches the injected fault, or else the most severe one."""
        expected_name = FAULTS[self.fault].check_name if self.fault else None
        alarms = [checks[name] for name in CHECK_INTERPRETATIONS if checks[name].alarm]
        return min(alarms, key=lambda check: (check.name != expected_name, check.verdict != "problem"), default=None)

    def summarize_checks(
        self, checks: Mapping[str, Check], strength: float, comments: Mapping[str, str] = CHECK_INTERPRETATIONS
    ) -> str:
        """Return a sentence about `checks` at `strength`. The primary alarm is followed by its entry in `comments`."""
        alarm = self.find_primary_alarm(checks)
        if alarm:
            return f"{alarm.sentence} {comments[alarm.name]}"
        if all(check.verdict == "unchecked" for check in checks.values()):
            return checks["curvature"].sentence
        if self.fault and strength and not self.excluded_rows:
            return "The fault is there, but it is too faint for the checks to tell it from chance."
        return "No check raises an alarm. Residuals without a pattern are what an adequate model leaves behind."


@lru_cache(maxsize=512)
def _get_shared_cache(fault: str, strength: float, seed: int, excluded_rows: frozenset[int]) -> dict[str, Any]:
    """Return the process-wide cache for one generated data set. Uploaded data are never stored here."""
    return {}


def list_group_columns(sample: Sample) -> dict[str, str]:
    """Return the categorical columns of `sample` that have a color for each level.

    The keys are one-based column positions, so that no uploaded column name appears in a URL.
    """
    return {
        str(position): str(name)
        for position, (name, column) in enumerate(sample.frame.items(), 1)
        if name not in (sample.predictor, sample.target)
        and not is_numeric_column(column)
        and 1 < column.nunique() <= len(SERIES_STYLES)
    }
