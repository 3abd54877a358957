"""Exponential decay or growth: minimize Σ(yᵢ − A·exp(−k·xᵢ) − C)². A negative k is growth."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
lazy from scipy.optimize import brentq

from regcore.design import ModelFrame
from regcore.errors import DataError
from regcore.formatting import format_count
from regcore.linalg.arrays import FloatArray, is_constant
from regcore.models.base import Capability, Equation, MenuGroup, ModelDefinition, Structure, build_default_equation
from regcore.models.common.nonlinear import (
    START_VALUES,
    CurveFit,
    FittedCurve,
    order_start_values,
    replace_infinite,
    validate_single_predictor,
)
from regcore.models.parameters import Parameter, ParameterKind
from regcore.models.result import Fit, TermEstimates, compute_critical_value
from regcore.models.solvers.decay import MAX_DECAY_EXPONENT, Decay, find_start
from regcore.models.solvers.nonlinear import NonlinearSolution, solve_nonlinear
from regcore.models.spec import ModelSpec
from regcore.notes import Note

_MAX_EVALUATIONS = 200
_MIN_RATE = 1e-8  # Over the span of the data. A curve with a smaller rate is a straight line.


@dataclass(frozen=True)
class TimeEstimate:
    """A time in the units of x (days, for dates) with its 95% interval. `note` explains any NaN."""

    estimate: float = np.nan
    conf_low: float = np.nan
    conf_high: float = np.nan
    note: Note | None = None


_NO_INTERVAL_NOTE = Note("no_interval", "The fit has no standard errors, so this time has no interval.")
_UNIDENTIFIED_TIME = TimeEstimate(
    note=Note("not_identified", "The fit found no rate, so this time cannot be estimated.")
)


@dataclass(frozen=True, kw_only=True, eq=False)
class ExponentialFit(CurveFit):
    """`summary` adds `origin` and `amplitude`: the same curve is amplitude·exp(−k·(x − origin)) + C."""

    decay: Decay = field(repr=False)

    @property
    def half_life(self) -> TimeEstimate:
        """The time in which the distance to C halves, ln 2/k."""
        return self._estimate_time_scale(1, "The curve does not decay, so it has no half-life.")

    @property
    def doubling_time(self) -> TimeEstimate:
        """The time in which the distance from C doubles, −ln 2/k."""
        return self._estimate_time_scale(-1, "The curve does not grow, so it has no doubling time.")

    def time_to(self, value: float) -> TimeEstimate:
        """Return the x at which the curve reaches `value`. The interval is where the confidence band contains it."""
        if not self._has_rate:
            return _UNIDENTIFIED_TIME
        time = self.decay.solve_for_x(self.fitted_curve.solution.parameters, value)
        if not math.isfinite(time):
            return TimeEstimate(note=Note("never_reached", f"The fitted curve never reaches {value:g}."))
        if np.isnan(self.fitted_curve.covariance_root).any():
            return TimeEstimate(time, note=_NO_INTERVAL_NOTE)
        low = self._find_band_crossing(value, time, direction=-1)
        high = self._find_band_crossing(value, time, direction=1)
        if math.isnan(low + high):
            message = f"The confidence band never clears {value:g} on one side, so the interval has no end there."
            return TimeEstimate(time, low, high, Note("open_interval", message))
        return TimeEstimate(time, low, high)

    @property
    def _has_rate(self) -> bool:
        return bool(self.summary["converged"] and self.summary["identified"])

    def _estimate_time_scale(self, sign: int, wrong_sign_message: str) -> TimeEstimate:
        """Return ln 2/(`sign`·k), with the interval that the interval for k implies."""
        if not self._has_rate:
            return _UNIDENTIFIED_TIME
        rate, *limits = sign * self.terms.loc["k", ["estimate", "conf_low", "conf_high"]].to_numpy(float)
        if rate <= 0:
            return TimeEstimate(note=Note("never_reached", wrong_sign_message))
        time = math.log(2) / rate
        if np.isnan(limits).any():
            return TimeEstimate(time, note=_NO_INTERVAL_NOTE)
        if min(limits) <= 0:
            message = "The interval for k includes 0, so this time has no upper limit."
            return TimeEstimate(time, math.log(2) / max(limits), note=Note("open_interval", message))
        return TimeEstimate(time, math.log(2) / max(limits), math.log(2) / min(limits))

    def _find_band_crossing(self, value: float, time: float, direction: int) -> float:
        """Return the first x from `time` in `direction` where the confidence band excludes `value`, or NaN."""
        curve = self.fitted_curve

        def compute_clearance(distance: FloatArray) -> FloatArray:
            fitted, standard_errors = curve.evaluate(time + direction * self.decay.span * np.atleast_1d(distance))
            with np.errstate(invalid="ignore", over="ignore"):
                return np.abs(fitted - value) - compute_critical_value(0.95, curve.df) * standard_errors

        distances = np.append(0.0, np.geomspace(1e-12, 1e4, 400))
        outside = np.flatnonzero(compute_clearance(distances) > 0)
        if not len(outside):
            return np.nan
        if outside[0] == 0:
            return time
        bracket = distances[outside[0] - 1 : outside[0] + 1]
        distance = brentq(lambda candidate: compute_clearance(candidate)[0], *bracket, xtol=1e-15)
        return float(time + direction * self.decay.span * distance)


def fit_exponential(
    model_frame: ModelFrame, spec: ModelSpec, *, offset: bool, start: Mapping[str, float] | None
) -> ExponentialFit:
    """Fit A, k and, if `offset`, C to `model_frame` for `spec`. `start` affects the recorded steps, not the estimates."""
    x = validate_single_predictor(model_frame, spec)
    y = model_frame.y
    names = ["A", "k", "C"] if offset else ["A", "k"]
    if is_constant(x) or (offset and not ((x > x.min()) & (x < x.max())).any()):
        (name,) = model_frame.values
        raise DataError(f"This curve needs at least {len(names)} different values of {name}. Add rows or fit a line.")
    decay, automatic_start = find_start(x, y, offset=offset)
    solution = _solve_from_start(decay, x, y, automatic_start)
    assert solution is not None  # The automatic start is a least-squares fit, so it cannot overflow.
    solution, degeneracy_note = _detect_degeneracy(model_frame, decay, solution)

    notes: list[Note] = []
    first_step = None
    if start is not None:
        user_start = order_start_values(start, names)
        user_solution = _solve_from_start(decay, x, y, decay.from_terms(user_start))
        if user_solution is None:
            notes.append(Note("start_unused", "The curve overflows at your start, so the solver chose its own."))
        else:
            solution, notes = _merge_solutions(user_solution, solution)
            first_step = user_start

    curve = FittedCurve.from_solution(decay, solution, model_frame.row_count)
    with np.errstate(all="ignore"):
        steps = replace_infinite(decay.to_terms(solution.steps.T).T)
        covariance_root = decay.convert_covariance_root(solution.parameters, curve.covariance_root)
        amplitude = np.nan if degeneracy_note else float(decay.compute_amplitude(solution.parameters))
    estimates = TermEstimates(names, np.where(solution.identified, steps[-1], np.nan), covariance_root, curve.df)
    if first_step is not None:
        steps[0] = first_step  # With k = 0, the solver's parameters preserve only A + C.
    notes += [degeneracy_note] if degeneracy_note else _build_notes(decay, amplitude, estimates, curve.df)
    extra_summary = {"origin": decay.origin, "amplitude": amplitude}
    return ExponentialFit.from_curve(model_frame, spec, curve, estimates, steps, notes, extra_summary, decay=decay)


def _solve_from_start(decay: Decay, x: FloatArray, y: FloatArray, start: FloatArray) -> NonlinearSolution | None:
    rate_scale = max(abs(start[1]), 1.0)
    y_scale = float(np.ptp(y) if decay.offset else np.abs(y).max())
    scale = [y_scale * rate_scale, rate_scale, y_scale] if decay.offset else [y_scale, rate_scale]
    return solve_nonlinear(decay, x, y, start, np.array(scale), _MAX_EVALUATIONS)


def _detect_degeneracy(
    model_frame: ModelFrame, decay: Decay, solution: NonlinearSolution
) -> tuple[NonlinearSolution, Note | None]:
    """If the best fit is only a limit of exponentials, mark which of A, k and C are identified, and return a note."""
    rate = abs(solution.parameters[1])
    y = model_frame.y
    if is_constant(y) and (decay.offset or not y.any()):
        identified = [False, False, True]
        message = f"{model_frame.target} has only one value, so there is no rate to estimate."
    elif decay.offset and rate < _MIN_RATE:
        identified = [False, False, False]
        message = "The best fit is a straight line, which no finite A, k and C describe. Fit a line."
    elif not solution.identified.all() or (rate * decay.gap > MAX_DECAY_EXPONENT / 2 and not solution.converged):
        identified = [False, False, True]
        message = "The best fit is flat but for a jump at one end of the data, so A and k cannot be estimated."
    else:
        return solution, None
    solution = replace(solution, converged=True, identified=np.array(identified[: len(solution.identified)]))
    return solution, Note("not_identified", message)


def _merge_solutions(user: NonlinearSolution, best: NonlinearSolution) -> tuple[NonlinearSolution, list[Note]]:
    """Return the solution from the `user`'s start if it reached `best`, and otherwise its steps followed by `best`."""
    is_optimal = user.converged and (user.exact or user.residual_norms[-1] <= best.residual_norms[-1] * (1 + 1e-9))
    if is_optimal and best.identified.all() and user.identified.all():
        return user, []
    steps = np.vstack([user.steps, best.steps])
    residual_norms = np.append(user.residual_norms, best.residual_norms)
    message = (
        f"From your start the solver stalled after {format_count(len(user.steps) - 1, 'step')}. "
        "It began again from a start of its own, and the result is from there."
    )
    return replace(best, steps=steps, residual_norms=residual_norms), [Note("restarted", message)]


def _build_notes(decay: Decay, amplitude: float, estimates: TermEstimates, df: int) -> list[Note]:
    notes = []
    if np.isnan(estimates.values[0]):
        message = (
            "A describes the curve at time 0, so far from the data that it is too large or small to write down. "
            f"At time {decay.origin:.12g} the exponential part is {amplitude:.6g}. Predictions are not affected."
        )
        notes.append(Note("far_origin", message))
    if abs(estimates.values[1]) < compute_critical_value(0.95, df) * estimates.compute_standard_errors()[1]:
        message = "The interval for k includes 0: the data barely determine this curve, so do not extrapolate it."
        notes.append(Note("weakly_identified", message))
    return notes


def _build_equations(fit: Fit, target: str) -> tuple[Equation, ...]:
    right_side = "A × exp(−k × x) + C" if fit.spec.resolved_parameters["offset"] else "A × exp(−k × x)"
    return (build_default_equation(fit, target, right_side),)


DEFINITION = ModelDefinition(
    name="exponential",
    title="Exponential",
    menu_group=MenuGroup.CURVES,
    menu_order=10,
    fit=fit_exponential,
    parameters=(
        Parameter(
            name="offset",
            kind=ParameterKind.BOOLEAN,
            default=True,
            label="Level off at a fitted C, rather than at 0",
            hint="Use True to fit C, or False to leave it out.",
        ),
        replace(START_VALUES, in_form=False),
    ),
    structure=Structure.CURVE,
    capabilities=frozenset({Capability.LOG_TARGET, Capability.COVARIANCE}),
    build_equations=_build_equations,
    term_descriptions=frozendict(
        A="The distance from the final level when the predictor is 0.",
        k="The rate of decay for each unit of the predictor. Below 0, it is growth.",
        C="The level that the curve approaches.",
    ),
)
