"""Selection of predictors for least squares. A category's levels, and a number's powers, enter or leave together.

The models `best_subset` and `stepwise` run the same searches, so a comparison repeats them inside each fold.
"""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from regcore import api
from regcore.models import best_subset, stepwise
from regcore.models.base import ModelDefinition
from regcore.models.common.selection import MAX_EXACT_PREDICTORS, SelectionFit

__all__ = ["MAX_EXACT_PREDICTORS", "SelectionFit", "find_best_subsets", "select_stepwise"]


def find_best_subsets(
    frame: pd.DataFrame, target: str | None = None, predictors: Sequence[str] | None = None, **keywords: Any
) -> pd.DataFrame:
    """Return, by size from 1, the `predictors` of `target` in `frame` with the least residual sum of squares.

    The columns are `predictors`, `rss`, `adj_r2`, `cp`, `aic` and `bic`. All subsets use the rows that are complete
    in every candidate. `keywords` are those of `regcore.fit` that define terms, such as `formula`.
    """
    return _fit_selection(best_subset.DEFINITION, frame, target, predictors, **keywords).path.iloc[1:]


def select_stepwise(
    frame: pd.DataFrame,
    target: str | None = None,
    predictors: Sequence[str] | None = None,
    *,
    criterion: str = "bic",
    direction: str = "forward",
    **keywords: Any,
) -> SelectionFit:
    """Return the fit of `target` in `frame` on the `predictors` that a stepwise search keeps.

    `criterion` is "bic" or "aic", and `direction` is "forward", "backward" or "both". `keywords` are as in
    `find_best_subsets`.
    """
    keywords |= {"criterion": criterion, "direction": direction}
    return _fit_selection(stepwise.DEFINITION, frame, target, predictors, **keywords)


def _fit_selection(definition: ModelDefinition, frame: pd.DataFrame, *arguments: Any, **keywords: Any) -> SelectionFit:
    keywords["model"] = definition.name
    fit = api.fit(frame, *arguments, **keywords)
    assert isinstance(fit, SelectionFit)
    return fit
