"""What the lesson's views share: the methods, and one method's path and cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import compress

import numpy as np

from regcore.crossval import Folds, assign_folds
from regcore.formatting import format_count, format_list
from regcore.linalg.arrays import BoolArray, FloatArray
from regcore.penalties import CondensedProblem, Path, Tuning, condense, solve_path, tune
from regcore.penalties.examples import LinearDataset
from regview.figures.axes import Axis, compute_axis_range
from regview.figures.coefficient_paths import PenaltyScale
from regview.figures.palette import DATA_STYLE, FIT_STYLE, HELD_OUT_STYLE, get_series_style
from regview.figures.validation import ErrorCurvePlot, build_cross_validation_curve, build_training_curve
from regview.formatting import format_number, truncate_label
from regview.lessons.common import stack_predictors
from regview.lessons.sample import Sample
from regview.live.frame import Readout

FOLD_COUNT = 10
RIDGE_MIX = 0.0
LASSO_MIX = 1.0


class Method(StrEnum):
    """A fitting method. The value is its label."""

    LEAST_SQUARES = "Least squares"
    RIDGE = "Ridge"
    LASSO = "Lasso"
    ELASTIC_NET = "Elastic net"


METHOD_STYLES = frozendict(
    {
        Method.LEAST_SQUARES: DATA_STYLE,
        Method.RIDGE: get_series_style(0),
        Method.LASSO: get_series_style(1),
        Method.ELASTIC_NET: get_series_style(2),
    }
)


def get_method(mix: float) -> Method:
    """Return the penalized method that `mix` gives."""
    return {RIDGE_MIX: Method.RIDGE, LASSO_MIX: Method.LASSO}.get(mix, Method.ELASTIC_NET)


def get_method_mixes(elastic_net_mix: float) -> dict[Method, float]:
    """Return the mix of each penalized method, given `elastic_net_mix`."""
    return {Method.RIDGE: RIDGE_MIX, Method.LASSO: LASSO_MIX, Method.ELASTIC_NET: elastic_net_mix}


def get_linear_dataset(sample: Sample) -> LinearDataset | None:
    """Return the data set of `sample` if its true coefficients are known."""
    return sample.dataset if isinstance(sample.dataset, LinearDataset) else None


def compute_true_weights(sample: Sample, problem: CondensedProblem) -> FloatArray:
    """Return the true coefficients of `sample` on the scale of `problem`, or an empty array if they are unknown."""
    dataset = get_linear_dataset(sample)
    return np.array(dataset.coefficients) * problem.scale if dataset else np.empty(0)


def condense_sample(sample: Sample) -> CondensedProblem:
    """Return the standardized problem for all predictors of `sample`."""
    return condense(stack_predictors(sample), sample.y)


def is_wide(sample: Sample) -> bool:
    """Return whether `sample` has so many predictors that views must do fewer refits to stay responsive."""
    return len(sample.predictors) > 20


def select_solution(path: Path, penalty: float) -> Path:
    """Return the solution at `penalty`: from `path`, or solved anew for a typed value between its penalties."""
    indices = np.flatnonzero(path.penalties == penalty)
    return path.select_penalty(int(indices[0])) if len(indices) else solve_path(path.data, penalty, path.mix)


def select_labels(names: Sequence[str], mask: BoolArray) -> list[str]:
    """Return the `names` at which `mask` is true, truncated for display."""
    return [truncate_label(name) for name in compress(names, mask)]


def explain_non_uniqueness(solution: Path, names: Sequence[str]) -> str:
    """Return why the one-penalty `solution` for the predictors `names` is not unique, or "" if it is unique."""
    interchangeable = select_labels(names, solution.find_interchangeable_columns(0))
    if not interchangeable:
        return ""
    if not solution.penalties[0] and len(names) >= solution.data.n:
        return f"{len(names)} predictors and an intercept outnumber the {format_count(solution.data.n, 'row')}"
    return f"{format_list(interchangeable, 3)} can stand in for each other at no cost"


@dataclass(frozen=True, eq=False)
class TuningViewModel:
    """One `mix` on one `sample`, cross-validated at all `penalties` over folds shuffled with `seed`."""

    sample: Sample
    mix: float
    penalties: Sequence[float]
    seed: int

    @cached_property
    def folds(self) -> Folds:
        return assign_folds(len(self.sample.y), FOLD_COUNT, self.seed)

    @property
    def path(self) -> Path:
        return self._tuning.path

    @cached_property
    def scale(self) -> PenaltyScale:
        return PenaltyScale(self.path.penalties)

    def build_error_plot(self, x_axis: Axis) -> ErrorCurvePlot:
        """Return the training and validation curves on the penalty axis `x_axis`."""
        result = self._tuning.validation
        null_mse = result.mean[0]  # At the largest penalty.
        curves = [build_training_curve(self.path.mse), build_cross_validation_curve(result)]
        # A linear axis would flatten a minimum this far below the null error.
        use_log = bool(null_mse > 20 * result.mean[result.best] > 0)
        # Near an exact fit the validation error can be huge, so the axis stops at twice the null error.
        upper_bounds = np.fmin(result.mean + result.std_error, 2 * null_mse)
        low, high = compute_axis_range(self.path.mse, upper_bounds, null_mse, padding=0.1)
        return ErrorCurvePlot(
            "Cross-validation",
            self.scale.positions,
            x_axis,
            curves,
            log=use_log,
            y_limits=None if use_log else (max(low, 0.0), high),
            hover_labels=self.scale.labels,
        )

    def build_readouts(self, solution: Path) -> list[Readout]:
        """Return the errors of the one-penalty `solution`, and the penalties that cross-validation selects."""
        penalty = float(solution.penalties[0])
        training_mse = float(solution.mse[0])
        validation_mse = self._compute_validation_mse(penalty)
        return [
            Readout("Training MSE", 0 if solution.data.is_rounding_error(training_mse) else training_mse, FIT_STYLE),
            Readout("Validation MSE", validation_mse, HELD_OUT_STYLE),
            Readout("Best λ", self._best_penalty),
            Readout("One-SE λ", self._one_se_penalty),
        ]

    def describe_penalty(self, penalty: float) -> str:
        """Compare the validation error at `penalty` with the lowest on the path."""
        result = self._tuning.validation
        error = self._compute_validation_mse(penalty)
        if error <= result.mean[result.best]:  # All penalties that zero every coefficient tie.
            return "Validation error is lowest here."
        if penalty > self._best_penalty and error <= result.mean[result.best] + result.std_error[result.best]:
            return "Validation error is within one standard error of its lowest."
        direction = "larger" if penalty < self._best_penalty else "smaller"
        return f"Validation error is lowest with a {direction} penalty, at λ = {format_number(self._best_penalty)}."

    def _compute_validation_mse(self, penalty: float) -> float:
        if penalty in self._validation_mse_by_penalty:
            return self._validation_mse_by_penalty[penalty]
        return float(self._tune_penalties([penalty]).validation.mean[0])

    @cached_property
    def _tuning(self) -> Tuning:
        return self._tune_penalties(self.penalties)

    @cached_property
    def _best_penalty(self) -> float:
        return float(self.path.penalties[self._tuning.validation.best])

    @cached_property
    def _one_se_penalty(self) -> float:
        return float(self.path.penalties[self._tuning.validation.one_se])

    @cached_property
    def _validation_mse_by_penalty(self) -> dict[float, float]:
        return dict(zip(self.path.penalties.tolist(), self._tuning.validation.mean.tolist(), strict=True))

    def _tune_penalties(self, penalties: Sequence[float]) -> Tuning:
        return tune(stack_predictors(self.sample), self.sample.y, self.folds, self.mix, penalties)
