"""A named curve, or one written by the user: minimize Σwᵢ(yᵢ − f(θ, xᵢ))², for all rows or for each group."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from regcore.design import ModelFrame
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.linalg.arrays import FloatArray
from regcore.models.base import Capability, Equation, MenuGroup, ModelDefinition, Structure, build_default_equation
from regcore.models.common.covariance import FREQUENCY, WEIGHTS
from regcore.models.common.grouped_curves import BY, GroupedCurveFit, fit_each_group
from regcore.models.common.nonlinear import (
    MIN_R2,
    START_VALUES,
    CurveFit,
    FittedCurve,
    compute_weighted_r2,
    order_start_values,
    validate_single_predictor,
)
from regcore.models.parameters import Parameter, ParameterKind
from regcore.models.result import Fit, TermEstimates
from regcore.models.solvers.expression import Expression, parse_expression
from regcore.models.solvers.multistart import CurveData, draw_candidates, search_minimum
from regcore.models.solvers.named_curves import NAMED_CURVES, NamedCurve
from regcore.models.solvers.nonlinear import MAX_EVALUATIONS, NonlinearSolution
from regcore.models.spec import ModelSpec
from regcore.notes import Note

_MAX_OPERATION_COUNT = 5e9  # Rows × the expression's cost × evaluations. This many take seconds.
_MIN_EVALUATIONS = 10


def fit_curve(
    model_frame: ModelFrame, spec: ModelSpec, *, curve: str | None, expression: str, start: Mapping[str, float] | None
) -> CurveFit | GroupedCurveFit:
    """Fit the named `curve`, or else `expression`, to `model_frame` for `spec`.

    An expression is fitted from `start`, whose order the terms follow. Without it, several starts are searched. For a
    named curve, `start` is one more start of that search.
    """
    validate_single_predictor(model_frame, spec)
    if curve and expression:
        raise DataError(f"curve is {curve!r}, which has its own expression. Give either curve or expression.")
    named = NAMED_CURVES[curve] if curve else None
    order = named.parameters if named else tuple(start or ())
    function = parse_expression(named.expression if named else expression, order)
    max_evaluations = min(MAX_EVALUATIONS, int(_MAX_OPERATION_COUNT / (model_frame.row_count * function.cost)))
    if max_evaluations < _MIN_EVALUATIONS:
        raise DataError(
            f"This expression is too much work on {model_frame.row_count:,} rows. Shorten it or use a sample."
        )
    initial = None if start is None else order_start_values(start, function.parameters)
    fit_rows = partial(_fit_rows, spec, function, named, initial, max_evaluations)
    return fit_each_group(model_frame, fit_rows) if BY.name in model_frame.auxiliary else fit_rows(model_frame, None)


def _fit_rows(
    spec: ModelSpec,
    function: Expression,
    named: NamedCurve | None,
    initial: FloatArray | None,
    max_evaluations: int,
    model_frame: ModelFrame,
    common_fit: CurveFit | None,
) -> CurveFit:
    """Fit one curve to `model_frame`. If that is one group, `common_fit` is the fit to all, and gives another start."""
    (x,) = model_frame.values.values()
    data = CurveData(x, model_frame.y, model_frame.total_weights)
    names = function.parameters
    starts = [] if initial is None else [initial]
    if common_fit is not None:
        starts.append(common_fit.fitted_curve.solution.parameters)
    if named:
        _validate_domain(model_frame, named, x)
        solution = search_minimum(function, data, named.list_candidates(x), starts, max_evaluations)
        solution = solution and _normalize_solution(solution, named, function, data)
    elif initial is None or common_fit is not None:
        starts = starts or [np.ones(len(names))]
        solution = search_minimum(function, data, draw_candidates(data, len(names)), starts, max_evaluations)
    else:
        solution = data.solve(function, initial, max_evaluations)
    if solution is None:
        values = function(np.ones(len(names)) if initial is None else initial, x)[-1]
        row = model_frame.target_column.index[np.abs(values).argmax()]  # argmax prefers a NaN.
        raise DataError(f"At the start, the expression is undefined or enormous in row {row}. Choose another start.")

    with np.errstate(all="ignore"):
        if compute_weighted_r2(model_frame, function(solution.parameters, x)[-1]) < MIN_R2 and not solution.exact:
            solution = replace(solution, converged=False)
    notes = []
    if not solution.identified.all():
        unidentified = format_list(itertools.compress(names, ~solution.identified))
        remedy = "Try a simpler curve, or add data." if named else "Remove a parameter, or try another start."
        message = (
            f"The data do not determine {unidentified}: other values give the same curve. Those estimates and "
            f"all intervals are withheld. {remedy}"
        )
        notes.append(Note("not_identified", message))
    curve = FittedCurve.from_solution(function, solution, model_frame.observation_count)
    values = np.where(solution.identified, solution.parameters, np.nan)
    estimates = TermEstimates(list(names), values, curve.covariance_root, curve.df)
    return CurveFit.from_curve(model_frame, spec, curve, estimates, solution.steps, notes)


def _validate_domain(model_frame: ModelFrame, named: NamedCurve, x: FloatArray) -> None:
    """Raise `DataError` unless the predictor `x` of `model_frame` can determine `named`."""
    (name,) = model_frame.values
    if named.needs_nonnegative_x and x.min() < 0:
        raise DataError(
            f"{name} is {x.min():g} in row {model_frame.target_column.index[x.argmin()]}, and the {named.title} curve "
            f"needs values of at least 0. Use {name} in its original units, without a log, or choose another curve."
        )
    if len(np.unique(x)) < len(named.parameters):
        raise DataError(
            f"The {named.title} curve needs at least {len(named.parameters)} different values of {name}. "
            "Add rows or choose a simpler curve."
        )


def _normalize_solution(
    solution: NonlinearSolution, named: NamedCurve, function: Expression, data: CurveData
) -> NonlinearSolution | None:
    """Return `solution`, which fits `function` to `data`, with the conventional parameters of `named`."""
    values = dict(zip(named.parameters, solution.parameters.tolist(), strict=True))
    normalized = named.normalize(values)
    if normalized == values:
        return solution
    return data.solve(function, np.array(list(normalized.values())), _MIN_EVALUATIONS)


def _build_equations(fit: Fit, target: str) -> tuple[Equation, ...]:
    parameters = fit.spec.parameters
    expression = NAMED_CURVES[parameters["curve"]].expression if "curve" in parameters else parameters["expression"]
    return (build_default_equation(fit, target, right_side=expression),)


DEFINITION = ModelDefinition(
    name="curve",
    title="Your own curve",
    menu_group=MenuGroup.CURVES,
    menu_order=20,
    fit=fit_curve,
    parameters=(
        Parameter(
            name="curve",
            kind=ParameterKind.CHOICE,
            default=None,
            label="Curve",
            choices=frozendict({name: curve.title for name, curve in NAMED_CURVES.items()}),
            placeholder="Your own expression",
        ),
        Parameter(
            name="expression",
            kind=ParameterKind.EXPRESSION,
            default="",
            label="Curve in x, such as a * x / (b + x)",
            form_initial="a + b * x",
        ),
        START_VALUES,
        BY,
        WEIGHTS,
        FREQUENCY,
    ),
    structure=Structure.CURVE,
    capabilities=frozenset({Capability.LOG_TARGET, Capability.COVARIANCE}),
    build_equations=_build_equations,
)
