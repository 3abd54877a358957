"""Logistic regression: P(y = positive) = 1/(1 + exp(−X·β)), by maximum likelihood as in R's `glm`."""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from regcore.design import Design, ModelFrame
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.linalg.arrays import BoolArray, FloatArray
from regcore.models.base import Capability, Equation, MenuGroup, ModelDefinition, TargetKind
from regcore.models.common.binary import (
    POSITIVE_CLASS,
    TRIALS,
    BinaryFit,
    BinaryTarget,
    build_rows_and_summary,
    encode_binary_target,
    fit_binomial,
)
from regcore.models.common.covariance import CLUSTER, FREQUENCY, LAGS, WEIGHTS
from regcore.models.common.estimable import (
    ALL_TERMS_ZERO_MESSAGE,
)
from regcore.models.common.generalized import compute_ratios
from regcore.models.common.glm_errors import QUASI_COVARIANCE
from regcore.models.families import Binomial
from regcore.models.glm import fit_ridge_logistic
from regcore.models.links import LOGIT
from regcore.models.parameters import Parameter, ParameterKind
from regcore.models.result import EncodedRows, Fit, TermEstimates
from regcore.models.spec import ModelSpec
from regcore.notes import Note
from regcore.penalties import condense
from regcore.reweighting import build_convergence_notes

PENALTY_RECOMMENDATION = "For finite estimates, use a penalized fit, such as penalty=0.01."
_MIN_POSITIVE_PENALTY = 1e-12
_PENALTY_HINT = "Use 0 for none, or a number from 1e-12 to 1e12, such as 0.01."


@dataclass(frozen=True, kw_only=True, eq=False)
class LogisticFit(BinaryFit):
    """A `Fit` whose terms are in log-odds and whose fitted values are probabilities of `summary["positive"]`."""

    @property
    def odds_ratios(self) -> pd.DataFrame:
        """By term, the factor by which one more unit multiplies the odds, with its 95% interval."""
        return self.odds_ratios_per(1.0)

    def odds_ratios_per(self, steps: FloatArray | float) -> pd.DataFrame:
        """Return `odds_ratios` for positive increments `steps`: one for all terms, or one for each."""
        return compute_ratios(self.terms, "odds_ratio", steps)


@dataclass(frozen=True, eq=False)
class Standardization:
    """The `center` and `scale` of each term. Only the terms marked `kept` vary and are fitted."""

    center: FloatArray
    scale: FloatArray
    kept: BoolArray

    def transform_matrix(self, matrix: FloatArray) -> FloatArray:
        """Return the kept columns of `matrix`, standardized."""
        return np.asarray((matrix[:, self.kept] - self.center[self.kept]) / self.scale[self.kept])


@dataclass(frozen=True, eq=False)
class RidgeLogisticPredictor:
    """Predicts from `coefficients` on the standardized terms."""

    design: Design
    standardization: Standardization
    coefficients: FloatArray

    def predict(self, rows: EncodedRows, level: float) -> dict[str, FloatArray]:
        """Return the prediction columns for `rows`. Intervals are NaN at any `level`."""
        log_odds = (
            self.standardization.transform_matrix(self.design.build_raw_matrix(rows.values, rows.count))
            @ self.coefficients
        )
        undefined = np.full(rows.count, np.nan)
        return {
            "fitted": LOGIT.compute_mean(log_odds),
            "conf_low": undefined,
            "conf_high": undefined,
            "log_odds": log_odds,
        }


def fit_logistic(
    model_frame: ModelFrame, spec: ModelSpec, *, positive: object, penalty: float, covariance: str, lags: int | None
) -> LogisticFit:
    """Fit the probability of the label `positive` in `model_frame` for `spec`, with a ridge `penalty` if above 0.

    Without a penalty, `covariance` and `lags` select the standard errors.
    """
    if 0 < penalty < _MIN_POSITIVE_PENALTY:
        raise DataError(f"penalty is {penalty!r}. {_PENALTY_HINT}")
    target = encode_binary_target(model_frame, positive)
    if penalty:
        return _fit_penalized(
            model_frame, spec, target, penalty, [*model_frame.notes, target.build_note(model_frame.target)]
        )
    has_single_rows = target.trials is None and model_frame.total_weights is None
    remedy = PENALTY_RECOMMENDATION if has_single_rows else "For finite estimates, use fewer terms."
    return fit_binomial(LogisticFit, model_frame, spec, target, LOGIT, covariance, lags, separation_remedy=remedy)


def _fit_penalized(
    model_frame: ModelFrame, spec: ModelSpec, target: BinaryTarget, penalty: float, notes: list[Note]
) -> LogisticFit:
    """Minimize deviance/n + λ‖β‖². The penalty depends on the terms as named, so they replace the basis."""
    if target.trials is not None or model_frame.total_weights is not None:
        raise DataError(
            "A penalty needs one row for each case. Remove penalty, or remove trials, weights and frequency."
        )
    design = model_frame.design
    first_slope = int(design.has_intercept)
    with np.errstate(over="ignore", invalid="ignore"):  # `condense` rejects powers that overflow.
        matrix = model_frame.build_raw_matrix()
    condensed = condense(matrix[:, first_slope:], target.y, intercept=design.has_intercept)
    center = np.append(np.zeros(first_slope), (condensed.origin + condensed.shift)[:-1])
    scale = np.append(np.ones(first_slope), condensed.scale)
    kept = np.append(np.ones(first_slope, bool), condensed.varying)
    if not kept.any():
        raise DataError(ALL_TERMS_ZERO_MESSAGE)
    standardization = Standardization(center, scale, kept)
    penalties = np.where(np.arange(kept.sum()) < first_slope, 0.0, penalty)
    result = fit_ridge_logistic(standardization.transform_matrix(matrix), target.y, penalties)
    estimates = np.full(len(kept), np.nan)
    estimates[kept] = result.coefficients / scale[kept]
    estimates[:first_slope] -= estimates[kept] @ center[kept]

    message = (
        f"This is a ridge-penalized fit with λ = {penalty:g}. Its estimates are shrunk toward 0 on purpose, "
        "so it has no standard errors, p-values or intervals."
    )
    notes = [*notes, Note("penalized", message), *build_convergence_notes(result)]
    if not kept.all():
        constant_terms = format_list(itertools.compress(design.term_names, ~kept))
        notes.append(Note("aliased", f"Left out for having only one value: {constant_terms}."))
    rows, summary = build_rows_and_summary(model_frame, Binomial(target.y), result, target, rank=np.nan)
    return LogisticFit(
        spec=spec,
        estimates=TermEstimates(design.term_names, estimates),
        rows=rows,
        summary=summary | {"penalty": penalty, "separation": "not checked"},
        notes=tuple(notes),
        link=LOGIT,
        model_frame=model_frame,
        predictor=RidgeLogisticPredictor(design, standardization, result.coefficients),
    )


def _build_equations(fit: Fit, target: str) -> tuple[Equation, ...]:
    positive = fit.summary["positive"]
    subject = f"the odds that {target} is {positive} are"
    return (Equation(f"log-odds({target} = {positive})", subject, is_multiplicative=True),)


DEFINITION = ModelDefinition(
    name="logistic",
    title="Logistic",
    menu_group=MenuGroup.CLASSES,
    menu_order=10,
    fit=fit_logistic,
    parameters=(
        POSITIVE_CLASS,
        Parameter(
            name="penalty",
            kind=ParameterKind.FLOAT,
            default=0.0,
            label="Penalty λ",
            bounds=(0.0, 1e12),
            hint=_PENALTY_HINT,
            placeholder="None",
        ),
        TRIALS,
        QUASI_COVARIANCE,
        CLUSTER,
        LAGS,
        WEIGHTS,
        FREQUENCY,
    ),
    target_kind=TargetKind.BINARY,
    link=LOGIT,
    capabilities=frozenset({Capability.COVARIANCE, Capability.DEFAULT_COMPARISON}),
    build_equations=_build_equations,
    statistic_label="z",
)
