"""Joint tests of all the terms that make up one predictor's effect."""

from typing import NamedTuple

from regcore.design.sources import Source
from regcore.errors import DataError
from regcore.inference.anova import build_source_contrasts
from regcore.inference.contrasts import ContrastSpace, JointTest
from regcore.models.result import Fit


class JointEffect(NamedTuple):
    """The `test` that the design terms at `indices`, which are all those that involve some columns, are 0."""

    indices: tuple[int, ...]
    test: JointTest


def evaluate_joint_effects(fit: Fit) -> dict[frozenset[str], JointEffect]:
    """Test, by set of columns, each predictor or interaction of `fit` that has several terms.

    A predictor's terms include its levels, its powers and its interactions. A fit without standard errors has no tests.
    """
    try:
        space = ContrastSpace.from_fit(fit)
    except DataError:
        return {}
    design = fit.model_frame.design
    term_columns = [frozenset(design.list_columns(*(key for key, _ in term.parts))) for term in design.terms]
    effects = {}
    for columns in filter(None, dict.fromkeys(term_columns)):
        indices = tuple(index for index, other in enumerate(term_columns) if other >= columns)
        # Without an intercept, a category's terms are its means, and that they are all 0 is not the absence of an effect.
        if len(indices) > 1 and design.has_intercept:
            source = Source("", columns, indices)
            effects[columns] = JointEffect(
                indices, space.evaluate_jointly(build_source_contrasts(space, [source], source, anova_type=2))
            )
    return effects
