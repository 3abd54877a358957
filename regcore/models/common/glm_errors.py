"""The standard errors of a generalized linear model: model-based, scaled by a dispersion, or from a sandwich."""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from regcore.linalg.arrays import FloatArray, iter_row_blocks
from regcore.models.common.clusters import mark_single_cluster_terms
from regcore.models.common.covariance import COVARIANCE, CovarianceChoice, CovarianceType, resolve_covariance
from regcore.models.common.estimable import EstimableBasis
from regcore.models.common.generalized import GLMPredictor
from regcore.models.common.sandwich import CovarianceEstimate, estimate_robust_covariance
from regcore.models.glm import GLMSolution
from regcore.models.likelihood import Likelihood
from regcore.models.result import TermEstimates
from regcore.notes import Note

QUASI = "quasi"
QUASI_COVARIANCE = replace(
    COVARIANCE, choices=frozendict(classical="Classical", quasi="Quasi, for overdispersion") | COVARIANCE.choices
)
MIN_NOTABLE_DISPERSION = 1.2  # Model-based standard errors are then about 10% too small.

_OVERDISPERSION_SIGNIFICANCE_LEVEL = 0.01
_EXACT_FIT_TOLERANCE = 1e-11  # Relative to y. The solver leaves an error of about 1e-12 in η.


@dataclass(frozen=True, eq=False)
class GLMErrors:
    """The `estimates` and `predictor` of a fit under the covariance named `covariance_type`.

    pearson_dispersion: Pearson's statistic over `residual_df`, or NaN for an exact fit.
    has_dispersion: whether the model's variance has that factor, where otherwise it has 1.
    """

    estimates: TermEstimates
    predictor: GLMPredictor
    covariance_type: str
    pearson_dispersion: float
    has_dispersion: bool
    residual_df: int
    notes: list[Note]

    @property
    def dispersion(self) -> float:
        return self.pearson_dispersion if self.has_dispersion else 1.0

    @property
    def summary(self) -> dict[str, float]:
        """The entries of `Fit.summary` on the dispersion."""
        return {"dispersion" if self.has_dispersion else "pearson_dispersion": self.pearson_dispersion}


def estimate_errors(
    basis: EstimableBasis,
    matrix: FloatArray,
    likelihood: Likelihood,
    solution: GLMSolution,
    covariance: str = CovarianceType.CLASSICAL,
    lags: int | None = None,
    *,
    has_dispersion: bool,
) -> GLMErrors:
    """Return the errors that `covariance` and `lags` select for the `solution` of `likelihood` on `matrix` of `basis`.

    With `has_dispersion`, tests use the t distribution, and model-based errors are scaled by Pearson's dispersion.
    """
    model_frame = basis.model_frame
    choice = resolve_covariance(model_frame, CovarianceType.CLASSICAL if covariance == QUASI else covariance, lags)
    overlap = ~solution.separated if solution.separated.any() else slice(None)
    likelihood = likelihood.select_rows(overlap)
    linear_predictor = solution.linear_predictor[overlap]
    residual_df = solution.df
    if model_frame.frequencies is not None:
        residual_df = int(model_frame.frequencies[overlap].sum()) - solution.support.rank
    pearson_dispersion = math.nan
    if residual_df and not _is_exact(likelihood, linear_predictor):
        pearson_dispersion = likelihood.compute_pearson_statistic(linear_predictor) / residual_df

    predictor = GLMPredictor(basis, solution, likelihood.link)
    if has_dispersion:
        predictor = replace(predictor, dispersion=pearson_dispersion, df=residual_df)
    estimates = predictor.build_estimates()
    covariance_type = covariance
    notes: list[Note] = []
    if choice.kind is not CovarianceType.CLASSICAL:
        covariance_type = choice.kind
        if solution.converged and solution.support.rank:
            # Separated rows have neither information nor a score. Those of an exact fit are only rounding error.
            scales, residuals = np.zeros((2, len(matrix)))
            scales[overlap] = np.sqrt(likelihood.compute_information(linear_predictor))
            if not math.isnan(pearson_dispersion):
                residuals[overlap] = likelihood.compute_step(linear_predictor).score_contribution
            np.divide(residuals, scales, out=residuals, where=scales > 0)
            weighted_matrix = basis.expand_rows(matrix.T * scales).T
            inverse_root = basis.expand_rows(solution.covariance_root)
            estimate = estimate_robust_covariance(choice, weighted_matrix, residuals, inverse_root)
            predictor, estimates, notes = _apply_sandwich(predictor, estimates, choice, estimate)
    return GLMErrors(estimates, predictor, str(covariance_type), pearson_dispersion, has_dispersion, residual_df, notes)


def build_overdispersion_notes(errors: GLMErrors, remedy: str) -> list[Note]:
    """Return a note that ends in `remedy` if `errors` are model-based and clearly too small, and otherwise none."""
    dispersion = errors.pearson_dispersion
    if errors.covariance_type != CovarianceType.CLASSICAL or not dispersion >= MIN_NOTABLE_DISPERSION:
        return []
    if special.chdtrc(errors.residual_df, dispersion * errors.residual_df) >= _OVERDISPERSION_SIGNIFICANCE_LEVEL:
        return []
    message = (
        f"The counts have {dispersion:,.1f} times the variance that this model assumes, so its standard errors and "
        f"p-values are too small. {remedy}"
    )
    return [Note("overdispersion", message)]


def _apply_sandwich(
    predictor: GLMPredictor, classical: TermEstimates, choice: CovarianceChoice, estimate: CovarianceEstimate
) -> tuple[GLMPredictor, TermEstimates, list[Note]]:
    """Return `predictor` and the `classical` estimates with the covariance `estimate`, and the notes on `choice`."""
    basis = predictor.basis
    design = basis.model_frame.design
    directions = estimate.single_cluster_directions
    kept = basis.factorization.kept
    predictor = replace(
        predictor,
        solution=replace(predictor.solution, covariance_root=estimate.root[kept]),
        dispersion=1.0,
        df=estimate.df if choice.clusters else predictor.df,
        single_cluster_directions=directions[kept] if directions.size else None,
    )
    estimates = replace(predictor.build_estimates(), classical_root=classical.covariance_root)
    is_single_cluster = mark_single_cluster_terms(design, basis.factorization, directions)
    if estimates.covariance_root is not None and estimates.basis is not None:
        estimates.covariance_root[is_single_cluster] = np.nan
        basis_estimates = replace(estimates.basis, compute_df=estimate.compute_df, unknown_variance=directions)
        estimates = replace(estimates, basis=basis_estimates)
    if estimate.compute_df is not None:
        contrasts = design.convert_covariance_root(np.eye(len(kept)), basis.factorization)
        term_dfs = estimate.compute_df.compute_row_dfs(contrasts)
        estimates = replace(estimates, df=term_dfs)
        predictor = replace(predictor, df=float(np.fmin.reduce(term_dfs)))
    return predictor, estimates, choice.build_notes(list(itertools.compress(design.term_names, is_single_cluster)))


def _is_exact(likelihood: Likelihood, linear_predictor: FloatArray) -> bool:
    y = likelihood.y
    with np.errstate(over="ignore"):
        return all(
            (
                np.abs(likelihood.link.compute_mean(linear_predictor[rows]) - y[rows]) <= _EXACT_FIT_TOLERANCE * y[rows]
            ).all()
            for rows in iter_row_blocks(len(y))
        )
