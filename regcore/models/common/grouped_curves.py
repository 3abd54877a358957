"""One curve for each group, with a common noise variance and tests of whether the curves differ."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special
lazy from scipy.linalg import block_diag

from regcore.design import CategoricalVariable, ModelFrame, get_column
from regcore.design.variables import fit_categorical_variable
from regcore.errors import DataError
from regcore.formatting import format_count
from regcore.models.common.nonlinear import CurveFit, compute_weighted_r2
from regcore.models.parameters import Parameter, ParameterKind
from regcore.models.result import Fit, TermEstimates, build_rows_table, build_term_index
from regcore.notes import Note

BY = Parameter(
    name="by",
    kind=ParameterKind.COLUMN,
    default=None,
    label="A curve for each",
    placeholder="Nothing: one curve for all rows",
)
MAX_GROUP_COUNT = 100


@dataclass(frozen=True, kw_only=True, eq=False)
class GroupedCurveFit(Fit):
    """A curve for each level of `grouping`. Terms are named `level|parameter`.

    summary: `f`, `f_df` and `f_p_value` test the separate curves against `common_fit`, one curve for all rows.
    group_fits: by level, the fit to that group alone, with its own noise variance.
    """

    grouping: CategoricalVariable = field(repr=False)
    common_fit: CurveFit = field(repr=False)
    group_fits: Mapping[object, CurveFit] = field(repr=False)

    @property
    def parameter_tests(self) -> pd.DataFrame:
        """By parameter, the Wald F test that it is equal in all groups: `statistic`, `df`, `df_residual`, `p_value`."""
        shape = (len(self.group_fits), -1)
        values = self.terms["estimate"].to_numpy().reshape(shape)
        errors = self.terms["std_error"].to_numpy().reshape(shape)
        precisions = (errors.min(axis=0) / errors) ** 2
        means = (precisions * values).sum(axis=0) / precisions.sum(axis=0)
        df = len(values) - 1
        statistics = np.square((values - means) / errors).sum(axis=0) / df
        df_residual = self.summary["df_residual"]
        p_values = special.fdtrc(df, df_residual, statistics)
        columns = {"statistic": statistics, "df": df, "df_residual": df_residual, "p_value": p_values}
        return pd.DataFrame(columns, build_term_index(self.common_fit.estimates.names))

    def predict(self, frame: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
        """Predict each row of `frame` from its group's curve, as `Fit.predict` does with intervals at `level`."""
        table = self.common_fit.predict(frame, level)
        labels = get_column(frame, self.grouping.name)
        codes = self.grouping.encode_column(labels)
        (x,) = self.model_frame.design.encode_frame(frame).values()
        names = table.columns.drop(["extrapolated", "unseen_category"])
        predictions = np.full((len(frame), len(names)), np.nan)
        is_extrapolated = table["extrapolated"].to_numpy(copy=True)
        for code, fit in enumerate(self.group_fits.values()):
            rows = codes == code
            curve = fit.fitted_curve.replace_noise(self.summary["sigma"], self.summary["df_residual"])
            predictions[rows] = replace(fit, predictor=curve).predict(frame[rows], level)[names]
            (group_x,) = fit.model_frame.values.values()
            is_extrapolated[rows] |= (x[rows] < group_x.min()) | (x[rows] > group_x.max())
        table[names] = predictions
        return table.assign(extrapolated=is_extrapolated, unseen_category=np.isnan(codes) & labels.notna().to_numpy())


def fit_each_group(
    model_frame: ModelFrame, fit_rows: Callable[[ModelFrame, CurveFit | None], CurveFit]
) -> GroupedCurveFit:
    """Fit all of `model_frame`, and then each of its groups, with `fit_rows(rows, fit to all rows or None)`."""
    grouping, codes = fit_categorical_variable(model_frame.auxiliary[BY.name])
    name = grouping.name
    if name in (model_frame.target, *model_frame.values):
        raise DataError(f"{name} is already in the model, so it cannot also be by. Choose a column of group labels.")
    if not 2 <= len(grouping.levels) <= MAX_GROUP_COUNT:
        raise DataError(
            f"{name} has {format_count(len(grouping.levels), 'group')} in the rows used, and by needs from 2 to "
            f"{MAX_GROUP_COUNT}. Choose another column, or leave out by."
        )
    common_fit = fit_rows(model_frame, None)
    notes = list(model_frame.notes)
    fits = {}
    fitted = np.empty(model_frame.row_count)
    for code, level in enumerate(grouping.levels):
        positions = np.flatnonzero(codes == code)
        try:
            fits[level] = fit = fit_rows(replace(model_frame.select_rows(positions), notes=()), common_fit)
        except DataError as error:
            raise DataError(f"Where {name} is {level}: {error}") from None
        fitted[positions] = fit.rows["fitted"]
        if not fit.fitted_curve.solution.is_regular:
            notes += [Note(note.kind, f"Where {name} is {level}: {note.message}") for note in fit.notes]
    summary = _summarize_groups(common_fit, list(fits.values())) | {"r2": compute_weighted_r2(model_frame, fitted)}
    if math.isnan(summary["f"]):
        message = f"There is no test of whether the curves differ by {name}, because a fit failed or left no noise."
        notes.append(Note("no_group_test", message))
    return GroupedCurveFit(
        spec=common_fit.spec,
        estimates=_combine_estimates(fits, summary["sigma"], int(summary["df_residual"])),
        rows=build_rows_table(model_frame, fitted, model_frame.y - fitted),
        summary=summary,
        notes=tuple(notes),
        model_frame=model_frame,
        predictor=common_fit.predictor,
        grouping=grouping,
        common_fit=common_fit,
        group_fits=frozendict(fits),
    )


def _summarize_groups(common_fit: CurveFit, fits: list[CurveFit]) -> dict[str, Any]:
    """Return the pooled noise of `fits`, and their extra-sum-of-squares F test against `common_fit`."""
    # The residuals of a failed fit are not noise, so they stay out of the other groups' standard errors.
    converged = [fit for fit in fits if fit.summary["converged"]]
    df = sum(fit.summary["df_residual"] for fit in converged)
    sigma = math.sqrt(sum(fit.summary["rss"] for fit in converged) / df) if df else math.nan
    rss = sum(fit.summary["rss"] for fit in fits)
    f_df = common_fit.summary["df_residual"] - df
    f = math.nan
    if len(converged) == len(fits) and sigma > 0 and f_df > 0:
        f = max(common_fit.summary["rss"] - rss, 0.0) / f_df / sigma**2
    return {
        "n": common_fit.summary["n"],
        "df_residual": df,
        "rss": rss,
        "sigma": sigma,
        "converged": len(converged) == len(fits),
        "identified": all(fit.summary["identified"] for fit in fits),
        "f": f,
        "f_df": math.nan if math.isnan(f) else f_df,
        "f_p_value": float(special.fdtrc(f_df, df, f)),
    }


def _combine_estimates(fits: Mapping[object, CurveFit], sigma: float, df: int) -> TermEstimates:
    names = [f"{level}|{name}" for level, fit in fits.items() for name in fit.estimates.names]
    roots = [fit.fitted_curve.replace_noise(sigma, df).covariance_root for fit in fits.values()]
    values = np.concatenate([fit.estimates.values for fit in fits.values()])
    return TermEstimates(names, values, block_diag(*roots), df)
