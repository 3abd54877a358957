"""Safe expressions over a table's columns, shared by formulas and data preparation.

    text → tokens → syntax tree → one value for each row

The text is never executed: a tree can only name columns and the functions in `functions.FUNCTIONS`.
"""

from regcore.design.expressions.errors import ExpressionError
from regcore.design.expressions.evaluation import evaluate_expression, parse_expression
from regcore.design.expressions.syntax import format_expression, quote_name

__all__ = ["ExpressionError", "evaluate_expression", "format_expression", "parse_expression", "quote_name"]
