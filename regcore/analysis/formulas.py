"""What a comparison needs to know about a model that a formula describes."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from regcore import api
from regcore.design import get_column, get_columns
from regcore.design.expressions.evaluation import evaluate_expression, freeze_statistics
from regcore.design.expressions.syntax import Call, format_expression
from regcore.design.formula.parsing import Formula
from regcore.design.target_inverse import invert_target


def write_out_formula(frame: pd.DataFrame, keywords: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return `keywords`, with any formula checked against `frame` and its `.` written out."""
    if not keywords.get("formula"):
        return keywords
    spec, _ = api.resolve_formula(frame, api.build_spec(frame, **keywords))
    return {**keywords, "formula": spec.terms.formula}


def find_scored_response(frame: pd.DataFrame, formula: Formula) -> pd.Series:
    """Return the named values in `frame` that `analysis.predict` estimates for a model with `formula`.

    They are the target column, unless its transformation has no inverse.
    """
    columns = get_columns(frame, formula.response_columns)
    expression = freeze_statistics(formula.response, columns, len(frame))
    if invert_target(expression, is_logged=formula.log_response):
        return get_column(frame, formula.target)
    response = Call("log", (formula.response,)) if formula.log_response else formula.response
    return evaluate_expression(response, columns, len(frame)).rename(format_expression(response))
