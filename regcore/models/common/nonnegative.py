"""Validation and results for models of a nonnegative target. Each predicts the mean in the target's own units."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from regcore.design import ModelFrame
from regcore.errors import DataError
from regcore.formatting import format_count
from regcore.linalg.arrays import FloatArray
from regcore.models.base import Equation
from regcore.models.common.covariance import CovarianceType
from regcore.models.common.distributions import Distribution
from regcore.models.common.estimable import EstimableBasis, summarize_errors
from regcore.models.common.generalized import GeneralizedFit, compute_ratios, format_undetermined_terms
from regcore.models.common.glm_errors import GLMErrors
from regcore.models.families import Tweedie
from regcore.models.glm import GLMSolution, compute_null_deviance
from regcore.models.likelihood import Likelihood
from regcore.models.parameters import ColumnRole, Parameter, ParameterKind
from regcore.models.result import Fit, build_rows_table
from regcore.models.spec import ModelSpec
from regcore.notes import Note
from regcore.reweighting import build_convergence_notes

_MAX_LOG = math.log(sys.float_info.max)
EXPOSURE = Parameter(
    name="exposure",
    kind=ParameterKind.COLUMN,
    default=None,
    label="Exposure, such as time or population",
    column_role=ColumnRole.LOG_OFFSET,
    placeholder="None: the same in every row",
)


@dataclass(frozen=True, kw_only=True, eq=False)
class LogLinkFit(GeneralizedFit):
    """A fit of log μ, whose `fitted` values include any exposure. `distribution` is that of a row, if it is specified."""

    distribution: Distribution | None = field(default=None, repr=False)

    @property
    def ratios(self) -> pd.DataFrame:
        """By term, the factor by which one more unit multiplies the mean, with its 95% interval."""
        return compute_ratios(self.terms, "ratio")


@dataclass(frozen=True, kw_only=True, eq=False)
class CountFit(LogLinkFit):
    """A fit to counts."""

    @property
    def rate_ratios(self) -> pd.DataFrame:
        """`ratios`, under the name that they have for counts."""
        return compute_ratios(self.terms, "rate_ratio")


def validate_nonnegative_target(model_frame: ModelFrame, spec: ModelSpec) -> FloatArray:
    """Return the target of `model_frame`. Raise `DataError`, naming the model of `spec`, if it is logged or negative."""
    target = model_frame.target
    if model_frame.log_target:
        raise DataError(f"The {spec.model} model already works on a log scale. Remove {target} from log.")
    y = model_frame.y
    if y.min() < 0:
        raise DataError(
            f"{target} is {y.min():g} in row {model_frame.target_column.index[y.argmin()]}, and the {spec.model} model "
            "needs values of 0 or more. Correct that value or use least squares."
        )
    return y


def build_log_link_fit[FitType: LogLinkFit](
    fit_type: type[FitType],
    model_frame: ModelFrame,
    spec: ModelSpec,
    likelihood: Likelihood,
    solution: GLMSolution,
    errors: GLMErrors,
    notes: list[Note],
    statistics: Mapping[str, float],
    distribution: Distribution | None = None,
) -> FitType:
    """Return a `fit_type` for `spec` from the `solution` of `likelihood`, whose rows are in `model_frame`, and its `errors`.

    `notes` come first in the result. `statistics`, which include the deviance, are added to its summary.
    `distribution` is that of a row, if the model specifies one.
    """
    y = likelihood.y
    linear_predictor = solution.linear_predictor
    fitted = np.exp(np.where(linear_predictor < _MAX_LOG, linear_predictor, np.nan))
    summary = summarize_errors(y, fitted, model_frame.frequencies) | {
        "df_residual": errors.residual_df,
        **errors.summary,
        **statistics,
        "null_deviance": compute_null_deviance(likelihood, has_intercept=model_frame.design.has_intercept),
        "converged": solution.converged,
    }
    if math.isnan(errors.pearson_dispersion):
        summary["deviance"] = 0.0
        if errors.has_dispersion and y.any():
            message = (
                "The fit of the amounts passes through every point, so there is no noise from which to estimate errors."
            )
            notes = [*notes, Note("exact_fit", message)]
    if model_frame.weights is not None:  # A row's variance then depends on a weight that new rows lack.
        distribution = None
    # Other standard errors are chosen because the distribution is in doubt.
    is_classical = errors.covariance_type == CovarianceType.CLASSICAL
    return fit_type(
        spec=spec,
        estimates=errors.estimates,
        rows=build_rows_table(model_frame, fitted, y - fitted),
        summary=summary,
        notes=(*notes, *errors.notes, *build_convergence_notes(solution)),
        link=likelihood.link,
        model_frame=model_frame,
        predictor=replace(errors.predictor, distribution=distribution if is_classical else None),
        blockwise=not solution.separated.any(),
        covariance_type=errors.covariance_type,
        distribution=distribution,
    )


def build_tweedie_fit(
    model_frame: ModelFrame,
    spec: ModelSpec,
    likelihood: Tweedie,
    solution: GLMSolution,
    errors: GLMErrors,
    notes: list[Note],
) -> LogLinkFit:
    """Return `build_log_link_fit` of `model_frame`, `spec`, `likelihood`, `solution`, `errors` and `notes`."""
    statistics = {"power": likelihood.power, "deviance": likelihood.compute_deviance(solution.linear_predictor)}
    return build_log_link_fit(LogLinkFit, model_frame, spec, likelihood, solution, errors, notes, statistics)


def build_log_link_equations(fit: Fit, target: str) -> tuple[Equation, ...]:
    """Return the equation of `fit` for the mean of `target`, which is a rate if there is an exposure."""
    exposure = fit.model_frame.design.offset
    mean = f"mean {target}" if exposure is None else f"mean {target} per unit of {exposure.name}"
    return (Equation(f"log({mean})", f"{mean} is", is_multiplicative=True),)


def build_zero_notes(basis: EstimableBasis, solution: GLMSolution) -> list[Note]:
    """Return a note if `solution` on `basis` fits some rows with a mean of 0, and otherwise none."""
    model_frame = basis.model_frame
    if not model_frame.y.any():
        return [build_all_zero_note(model_frame)]
    if not solution.separated.any():
        return []
    rows = format_count(int(solution.separated.sum()), "row")
    message = (
        f"The terms single out {rows} where {model_frame.target} is always 0. "
        f"A mean of 0 has no logarithm, so no finite estimate exists for {format_undetermined_terms(basis, solution)}."
    )
    return [Note("separation", message)]


def build_all_zero_note(model_frame: ModelFrame) -> Note:
    """Return the note for a `model_frame` whose target is 0 in every row."""
    return Note("constant_target", f"{model_frame.target} is 0 in every row, so there is nothing to estimate.")
