"""Cluster-robust covariance, for rows that may be correlated within groups such as a subject's visits."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from regcore.design import CategoricalVariable, Design, ModelFrame
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.linalg.arrays import BoolArray, FloatArray, IntArray
from regcore.linalg.least_squares import Factorization
from regcore.models.common.cr2 import FULL_CLUSTER_LEVERAGE
from regcore.notes import Note

# Relative to a standard error. A component that is exactly 0 computes as about 1e-15 times the condition number.
SINGLE_CLUSTER_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Clusters:
    """The column `name`, and each row's cluster as a code from 0."""

    name: str
    codes: IntArray

    @classmethod
    def from_labels(cls, model_frame: ModelFrame, labels: pd.Series) -> Self:
        """Encode `labels`, one for each row of `model_frame`. A row without a label is a cluster of its own."""
        name = str(labels.name)
        if name == model_frame.target or any(
            isinstance(variable, CategoricalVariable) and variable.name == name
            for variable in model_frame.design.variables.values()
        ):
            raise DataError(
                f"The model already fits each {name}, so it cannot also cluster by it. Choose one use for it."
            )
        codes, levels = pd.factorize(labels)
        is_unlabeled = codes < 0
        codes[is_unlabeled] = len(levels) + np.arange(is_unlabeled.sum())
        if not codes.any():
            raise DataError(f"{name} has only one value, and clustering needs several. Choose another column.")
        return cls(name, codes)

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    def sum_scores(self, matrix: FloatArray, residuals: FloatArray) -> FloatArray:
        """Return the (clusters, p) sums of the rows of `matrix`, each multiplied by its entry of `residuals`."""
        return np.column_stack([np.bincount(self.codes, column * residuals) for column in matrix.T])

    def find_single_cluster_directions(
        self, matrix: FloatArray, inverse_root: FloatArray, leverage: FloatArray
    ) -> FloatArray:
        """Return, as columns, the coefficient directions that change the fit in only one cluster.

        The fit absorbs that cluster's shared error along them, so the residuals cannot estimate its variance.
        `inverse_root` and `leverage` belong to the factorization of `matrix`.
        """
        directions = [inverse_root[:, :0]]
        for code in np.flatnonzero(np.bincount(self.codes, leverage) > FULL_CLUSTER_LEVERAGE):
            rows = matrix[self.codes == code] @ inverse_root
            eigenvalues, eigenvectors = np.linalg.eigh(rows.T @ rows)
            directions.append(inverse_root @ eigenvectors[:, eigenvalues > FULL_CLUSTER_LEVERAGE])
        return np.hstack(directions)

    def build_notes(self, single_cluster_terms: list[str], *, is_biased: bool) -> list[Note]:
        """Return the notes on clustering. `single_cluster_terms` are the terms left without a standard error.

        `is_biased` says that the estimator is biased with this number of clusters.
        """
        message = (
            f"Standard errors allow for likeness within each {self.name}, and rest on {self.count:,} such clusters."
        )
        if is_biased:
            message += " With so few, they tend to be too small."
        notes = [Note("clustered", message)]
        if single_cluster_terms:
            terms = format_list(single_cluster_terms)
            message = f"A single {self.name} decides {terms}, which leaves no clustered standard error."
            notes.append(Note("lone_cluster", message))
        return notes


def mark_single_cluster_terms(design: Design, factorization: Factorization, directions: FloatArray) -> BoolArray:
    """Return a mask of the terms of `design` that change along `directions` (p, m), in the basis of `factorization`."""
    if not directions.size:
        return np.zeros(len(design.terms), bool)
    changes = design.compute_standard_errors(directions, factorization)
    return changes > SINGLE_CLUSTER_TOLERANCE * design.compute_standard_errors(
        factorization.inverse_root, factorization
    )
