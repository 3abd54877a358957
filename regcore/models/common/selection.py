"""Least squares on a subset of a design's predictors, chosen by an information criterion."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from regcore.design import Design, ModelFrame
from regcore.design.sources import Source, list_sources
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.linalg.arrays import FloatArray, is_constant, iter_row_blocks
from regcore.linalg.least_squares import factorize_gram, solve_least_squares
from regcore.models.common.estimable import summarize_errors
from regcore.models.parameters import Parameter, ParameterKind
from regcore.models.result import EncodedRows, Fit, TermEstimates, build_rows_table
from regcore.models.solvers.subsets import Subset, SubsetProblem, search_exhaustively
from regcore.models.spec import ModelSpec
from regcore.notes import Note

MAX_EXACT_PREDICTORS = 25
CRITERION = Parameter(
    name="criterion",
    kind=ParameterKind.CHOICE,
    default="bic",
    label="Choose by",
    choices=frozendict(bic="BIC, for fewer predictors", aic="AIC"),
)
_MIN_RELATIVE_RSS = 1e-24  # Below this the fit is exact, and rounding error must not rank the subsets.


@dataclass(frozen=True, kw_only=True, eq=False)
class SelectionFit(Fit):
    """A `Fit` whose unselected terms are 0. It has no tests, because the same rows chose the selected `predictors`.

    path: the subsets considered, with the columns of `find_best_subsets`, by size or by step.
    """

    predictors: list[str]
    path: pd.DataFrame = field(repr=False)


@dataclass(frozen=True, eq=False)
class SelectionPredictor:
    """Predicts from `coefficients` on all the basis columns of `design`."""

    design: Design
    coefficients: FloatArray

    def predict(self, rows: EncodedRows, level: float) -> dict[str, FloatArray]:
        """Return `fitted` for `rows`. There are no intervals, so `level` is unused."""
        return {"fitted": self.design.build_basis_matrix(rows.values, rows.count) @ self.coefficients}


@dataclass(frozen=True, eq=False)
class Candidates:
    """The `sources` of `model_frame` as the groups of `problem`. `total` is the target's sum of squares."""

    model_frame: ModelFrame
    sources: list[Source]
    problem: SubsetProblem
    total: float

    @classmethod
    def from_model_frame(cls, model_frame: ModelFrame) -> Self:
        """Condense `model_frame`. An interaction can enter only with the terms that it contains."""
        design = model_frame.design
        sources = list_sources(design)
        y = model_frame.y
        if not sources or not design.has_intercept:
            raise DataError("Selection needs an intercept and a predictor to choose. Add them.")
        if model_frame.row_count < 3 or is_constant(y):
            raise DataError(f"Selection needs at least 3 rows, among which {model_frame.target} varies. Add rows.")
        matrix = model_frame.build_basis_matrix()
        centered = y - y.mean()
        triangle = np.zeros((len(design.terms) + 1,) * 2)
        for rows in iter_row_blocks(*matrix.shape):
            block = np.column_stack([matrix[rows], centered[rows]])
            triangle = np.asarray(np.linalg.qr(np.vstack([triangle, block]), mode="r"))
        norms = np.hypot.reduce(triangle[:, 1:], axis=0)
        triangle = triangle[1:, 1:] / np.where(norms > 0, norms, 1.0)
        groups = [[index - 1 for index in source.indices] for source in sources]
        owners = {index: position for position, source in enumerate(sources) for index in source.indices}
        prerequisites = []
        for position, source in enumerate(sources):
            expansion = np.flatnonzero(design.conversion_matrix[1:, source.indices].any(axis=1)) + 1
            contained = {index for index, other in enumerate(sources) if other.keys < source.keys}
            prerequisites.append(frozenset(contained | {owners[index] for index in expansion.tolist()}) - {position})
        return cls(model_frame, sources, SubsetProblem(triangle, groups, prerequisites), float(norms[-1]) ** 2)

    @property
    def is_saturated(self) -> bool:
        """Whether the candidates have enough columns to fit every row exactly."""
        return len(self.problem.triangle) >= self.model_frame.row_count

    def compute_criterion(self, subset: Subset, criterion: str) -> float:
        """Return `criterion`, "aic" or "bic", for `subset` up to an additive constant."""
        n = self.model_frame.row_count
        # Among enough candidates, both criteria fall without bound as a subset approaches an exact fit.
        if self.is_saturated and subset.rank + 1 > max(n / 2, 1):
            return math.inf
        penalty = 2.0 if criterion == "aic" else math.log(n)
        return n * math.log(max(subset.rss, _MIN_RELATIVE_RSS)) + penalty * (subset.rank + 2)

    def search_exhaustively(self) -> tuple[list[Subset], list[Subset]]:
        """Return the best subset of each size from 0, and the contenders for the best by any criterion."""
        if len(self.sources) > MAX_EXACT_PREDICTORS:
            raise DataError(
                f"There are {len(self.sources):,} predictors, and an exact search takes at most "
                f"{MAX_EXACT_PREDICTORS}. Use stepwise selection."
            )
        return search_exhaustively(self.problem)

    def list_names(self, subset: Subset) -> list[str]:
        """Return the names of the predictors in `subset`, in the design's order."""
        return [self.sources[index].name for index in sorted(subset.groups)]

    def build_table(self, subsets: Sequence[Subset], index_name: str) -> pd.DataFrame:
        """Return `predictors`, `rss`, `adj_r2`, `cp`, `aic` and `bic` for `subsets`, indexed from 0 by `index_name`."""
        n = self.model_frame.row_count
        full = self.problem.evaluate_groups(frozenset(range(len(self.sources))))
        has_noise = full.rss > _MIN_RELATIVE_RSS and full.rank + 1 < n
        variance = full.rss / (n - full.rank - 1) if has_noise else math.nan
        rss = np.array([subset.rss for subset in subsets])
        counts = np.array([subset.rank + 1 for subset in subsets])
        deviance = n * (np.log(np.where(rss > _MIN_RELATIVE_RSS, rss, np.nan) * self.total * 2 * math.pi / n) + 1)
        columns = {
            "predictors": [self.list_names(subset) for subset in subsets],
            "rss": rss * self.total,
            "adj_r2": 1 - rss * (n - 1) / np.where(counts < n, n - counts, np.nan),
            "cp": rss / variance - n + 2 * counts,
            "aic": deviance + 2 * (counts + 1),
            "bic": deviance + math.log(n) * (counts + 1),
        }
        return pd.DataFrame(columns).rename_axis(index_name)

    def build_fit(self, spec: ModelSpec, subset: Subset, path: pd.DataFrame) -> SelectionFit:
        """Return the least-squares fit of `subset` for `spec`, which the search `path` chose."""
        model_frame = self.model_frame
        design = model_frame.design
        columns = [0, *(column + 1 for column in self.problem.list_columns(subset.groups))]
        y = model_frame.y
        matrix = model_frame.build_basis_matrix()[:, columns]
        solution = solve_least_squares(matrix, y, column_errors=design.column_errors[columns])
        coefficients = np.zeros(len(design.terms))
        coefficients[columns] = solution.coefficients
        estimates = design.convert_coefficients(coefficients, factorize_gram(np.eye(len(coefficients))))
        names = self.list_names(subset)
        message = (
            f"Selected {format_list(names, 12) or 'no predictor'}. The same rows chose the predictors, so the usual "
            "standard errors and p-values would overstate the evidence. Test the selected model on new rows."
        )
        notes = [*model_frame.notes, Note("no_inference", message)]
        if self.is_saturated:
            message = "The candidates could fit every row exactly, so at most one term for every two rows was allowed."
            notes.append(Note("too_few_rows", message))
        fitted = y - solution.residuals
        return SelectionFit(
            spec=spec,
            estimates=TermEstimates(design.term_names, estimates),
            rows=build_rows_table(model_frame, fitted, solution.residuals),
            summary=summarize_errors(y, fitted) | {"nonzero": subset.rank},
            notes=tuple(notes),
            model_frame=model_frame,
            predictor=SelectionPredictor(design, coefficients),
            predictors=names,
            path=path,
        )
