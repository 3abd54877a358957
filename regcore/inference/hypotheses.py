"""Wald tests of linear hypotheses about a fit's terms."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.inference.contrasts import ContrastSpace, JointTest, build_contrast_table, orthonormalize_rows
from regcore.inference.hypothesis_parser import parse_hypothesis
from regcore.linalg.arrays import FloatArray
from regcore.linalg.least_squares import factorize_gram
from regcore.models.base import Structure
from regcore.models.result import Fit


@dataclass(frozen=True, kw_only=True, eq=False)
class HypothesisTest(JointTest):
    """A joint test. `combinations` has, by equation, the columns of `Fit.terms` for its left side minus its right."""

    combinations: pd.DataFrame


def evaluate_hypothesis(fit: Fit, hypothesis: str) -> HypothesisTest:
    """Test the comma-separated equations in `hypothesis`, such as "a = b, c = 0", about the terms of `fit`.

    Terms are spelled as in `fit.terms`, optionally in backticks. An equation that follows from others adds no degree
    of freedom.
    """
    space = ContrastSpace.from_fit(fit, needs_terms=False)
    names = list(fit.estimates.names)
    equations = parse_hypothesis(hypothesis, names)
    labels = [label for label, _ in equations]
    forms = np.array([form for _, form in equations])
    multipliers = forms[:, :-1]
    constants = forms[:, -1]
    if undefined := [names[j] for j in np.flatnonzero(multipliers.any(axis=0) & np.isnan(fit.estimates.values))]:
        raise DataError(f"The fit has no estimate for {format_list(undefined)}. Remove it from the hypothesis.")
    kept = _select_independent_equations(multipliers, constants)
    contrasts = multipliers @ space.conversion
    if fit.definition.structure is Structure.CURVE:  # Its parameters have their own units, which must not be mixed.
        test = space.evaluate_jointly(contrasts[kept], -constants[kept])
    else:
        orthonormal, triangle = orthonormalize_rows(contrasts[kept])
        test = space.evaluate_jointly(orthonormal, np.linalg.solve(triangle, -constants[kept]))
    estimates = space.estimate_contrasts(contrasts, labels)
    # The reported terms were converted from the basis exactly.
    estimates = replace(estimates, values=multipliers @ np.nan_to_num(fit.estimates.values) + constants)
    return HypothesisTest(**vars(test), combinations=build_contrast_table(estimates, "equation"))


def _select_independent_equations(multipliers: FloatArray, constants: FloatArray) -> list[int]:
    """Return the indices of the equations that do not follow from earlier ones."""
    scales = np.abs(multipliers).max(axis=1)
    factorization = factorize_gram(multipliers.T / scales)
    relations = factorization.compute_null_space()
    constants = constants / scales
    if (np.abs(constants @ relations) > 1e-9 * np.abs(constants).max()).any():
        raise DataError("The equations of the hypothesis contradict each other. Remove one.")
    return np.flatnonzero(factorization.kept).tolist()
