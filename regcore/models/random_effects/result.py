"""`MixedFit`: the result of a mixed model, with its variance components and each group's effect."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special
lazy from scipy import sparse

from regcore.linalg.arrays import FloatArray, iter_row_blocks
from regcore.linalg.least_squares import compute_squared_row_norms
from regcore.models.random_effects.factors import EncodedFactor
from regcore.models.random_effects.prediction import MixedPredictor
from regcore.models.result import EncodedRows, Fit
from regcore.models.solvers.mixed.system import build_block_diagonal

RESIDUAL_LABEL = "Residual"
_FULL_LEVERAGE = 1 - 1e-10


@dataclass(frozen=True, kw_only=True, eq=False)
class MixedFit(Fit):
    """A `Fit` with random effects.

    terms: has `df`, Satterthwaite's degrees of freedom.
    rows: `fitted` and `residual` include the groups' effects; `marginal_fitted` and `marginal_residual` do not.
    summary: has `reml`, `sigma`, `log_likelihood`, `aic`, `bic`, `parameter_count`, `icc`, `r2_marginal`,
        `r2_conditional`, `singular` and `converged`.
    groups: the factors, with their encoding of the training rows.
    """

    predictor: MixedPredictor = field(repr=False)
    groups: tuple[EncodedFactor, ...] = field(repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.terms["df"] = self.estimates.df

    @property
    def group_columns(self) -> list[str]:
        """The names of the grouping columns, from fewest levels to most."""
        variables = [variable for item in self.groups for variable in item.factor.variables]
        return list(dict.fromkeys(item.name for item in sorted(variables, key=lambda item: len(item.levels))))

    @property
    def group_counts(self) -> dict[str, int]:
        """The number of groups of each factor."""
        return {item.factor.name: len(item.factor.levels) for item in self.groups}

    @property
    def variance_components(self) -> pd.DataFrame:
        """By `group` and `term`, the `variance` and `std_dev` of the effects. The last row is the residual."""
        records = [
            (item.factor.name, term, float(std_dev))
            for item, root in zip(self.groups, self._list_covariance_roots(), strict=True)
            for term, std_dev in zip(
                item.factor.term_names, np.ravel(np.hypot.reduce(root, axis=1, initial=0.0)), strict=True
            )
        ]
        records.append((RESIDUAL_LABEL, "", self.summary["sigma"]))
        table = pd.DataFrame(records, columns=["group", "term", "std_dev"]).set_index(["group", "term"])
        table.insert(0, "variance", table["std_dev"] ** 2)
        return table

    @property
    def random_correlations(self) -> pd.DataFrame:
        """By `group`, `term` and `other_term`, each estimated `correlation`. It is NaN if a variance is 0."""
        records = []
        for item, root in zip(self.groups, self._list_covariance_roots(), strict=True):
            factor = item.factor
            norms = np.hypot.reduce(root, axis=1, initial=0.0, keepdims=True)
            directions = root / np.where(norms > 0, norms, np.nan)
            correlations = np.clip(directions @ directions.T, -1, 1)
            for (i, term), (j, other_term) in itertools.combinations(enumerate(factor.term_names), 2):
                if factor.shape.pattern[j, i]:
                    records.append((factor.name, term, other_term, correlations[i, j]))
        labels = ["group", "term", "other_term"]
        return pd.DataFrame(records, columns=[*labels, "correlation"]).set_index(labels)

    @property
    def intraclass_correlations(self) -> pd.Series:
        """By factor, its share of the variance that the predictors leave. The sum is `summary["icc"]`."""
        variances = compute_relative_variances(self.predictor, self.groups)
        shares = variances / (variances.sum() + self.predictor.noise_ratio)
        return pd.Series(shares, pd.Index(list(self.group_counts), name="group"), name="icc")

    @cached_property
    def group_effects(self) -> pd.DataFrame:
        """By `group`, `level` and `term`, the predicted departure from the fixed effect.

        `conditional_sd` treats β, Λ and σ as known, as lme4 does. `std_error` and the 95% interval allow for their error.
        """
        factors = self.predictor.factors
        blocks = [build_block_diagonal(np.tile(item.conversion_matrix, (len(item.levels), 1, 1))) for item in factors]
        conversion = sparse.block_diag(blocks, format="csr")
        values, errors, dfs = self.predictor.predict_effects(conversion)
        margins = special.stdtrit(dfs, 0.975) * errors
        conditional_variances = self.predictor.posterior.compute_conditional_variances(conversion)
        labels = [
            (item.name, label, term) for item in factors for label in item.list_labels() for term in item.term_names
        ]
        columns = {
            "estimate": values,
            "conditional_sd": np.sqrt(conditional_variances) * self.predictor.y_scale,
            "std_error": errors,
            "conf_low": values - margins,
            "conf_high": values + margins,
        }
        return pd.DataFrame(columns, pd.MultiIndex.from_tuples(labels, names=["group", "level", "term"]))

    @cached_property
    def leverage(self) -> pd.Series:
        """By row, the derivative of `fitted` in the row's own target, at the estimated variances."""
        predictor = self.predictor
        fixed = self.model_frame.build_basis_matrix() @ predictor.basis.factorization.inverse_root
        variances = predictor.posterior.compute_error_variances(fixed, predictor.build_random_matrix(self.groups))
        relative_variances = variances / (predictor.posterior.variance * predictor.noise_ratio)
        return pd.Series(relative_variances * self._get_weights(), self.rows.index, name="leverage")

    @property
    def quantile_residuals(self) -> pd.Series:
        """By row, the normal quantile of the target in its distribution given all other rows: N(0, 1) under the model."""
        complement = (1 - self.leverage).where(self.leverage.to_numpy() < _FULL_LEVERAGE).to_numpy()
        values = self.rows["residual"].to_numpy() * np.sqrt(self._get_weights() / complement) / self.summary["sigma"]
        return pd.Series(values, self.rows.index, name="quantile_residual")

    def predict(self, frame: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
        """Predict each row of `frame` as `Fit.predict` does, with intervals at `level`, using its group's effects.

        `new_group` flags a row whose group is new, missing or not in `frame`. Its `fitted` and confidence interval are
        for the mean over groups, and its prediction interval includes the variation between them.
        """
        table = super().predict(frame, level)
        is_valid = table["fitted"].notna().to_numpy()
        values = self.model_frame.design.encode_frame(frame)
        factors = self.predictor.factors
        names = ["fitted", "conf_low", "conf_high", "pred_low", "pred_high"]
        predictions = np.full((len(frame), len(names)), np.nan)
        with np.errstate(all="ignore"):
            groups = [EncodedFactor(item, item.encode_groups(frame), item.encode_terms(frame)) for item in factors]
            positions = np.flatnonzero(is_valid)
            for block in iter_row_blocks(len(positions), len(self.terms)):
                rows = positions[block]
                columns = self.predictor.predict_groups(
                    EncodedRows({key: column[rows] for key, column in values.items()}, len(rows)),
                    [EncodedFactor(item.factor, item.codes[rows], item.columns[rows]) for item in groups],
                    level,
                )
                predictions[rows] = np.column_stack([columns[name] for name in names])
        table[names] = np.where(np.isfinite(predictions), predictions, np.nan)
        table["new_group"] = np.any([item.codes < 0 for item in groups], axis=0)
        return table

    def _get_weights(self) -> FloatArray | float:
        return 1.0 if self.model_frame.weights is None else self.model_frame.weights

    def _list_covariance_roots(self) -> list[FloatArray]:
        """Return, for each factor, a root of the covariance of a group's effects in the user's terms."""
        posterior = self.predictor.posterior
        scale = np.sqrt(posterior.variance) * self.predictor.y_scale
        roots = posterior.elimination.factor_roots
        return [item.factor.conversion_matrix @ root * scale for item, root in zip(self.groups, roots, strict=True)]


def compute_relative_variances(predictor: MixedPredictor, groups: Sequence[EncodedFactor]) -> FloatArray:
    """Return the variance that each of `groups` adds to a row, averaged over rows, over the σ² of `predictor`."""
    roots = predictor.posterior.elimination.factor_roots
    return np.array(
        [compute_squared_row_norms(item.columns, root).mean() for item, root in zip(groups, roots, strict=True)]
    )
