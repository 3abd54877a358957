"""Variables that a formula computes from columns, such as sqrt(x) or I(x / z)."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from regcore.design.expressions.errors import build_error
from regcore.design.expressions.evaluation import evaluate_expression, freeze_statistics
from regcore.design.expressions.syntax import Node, format_expression
from regcore.design.variables import EncodedColumns, Variable
from regcore.formatting import format_count


@dataclass(frozen=True)
class Derivation:
    """An `expression` in the variables `inputs`, whose statistics are those of the training rows."""

    expression: Node
    inputs: tuple[Variable, ...]

    def compute_column(self, values: EncodedColumns) -> pd.Series:
        """Return the expression's value in each row of the encoded `values`, missing where it is undefined."""
        columns = {variable.name: variable.decode_values(values[variable.name]) for variable in self.inputs}
        return evaluate_expression(self.expression, columns, len(values[self.inputs[0].name]))


def evaluate_training_rows(
    expression: Node, columns: Mapping[str, pd.Series], row_labels: pd.Index
) -> tuple[Node, pd.Series]:
    """Return `expression` with its statistics frozen on the complete `columns`, and its values by `row_labels`.

    Raises `ExpressionError` if it is undefined in any row.
    """
    frozen = freeze_statistics(expression, columns, len(row_labels))
    column = evaluate_expression(frozen, columns, len(row_labels)).set_axis(row_labels)
    undefined_labels = row_labels[column.isna().to_numpy()]
    if len(undefined_labels):
        raise build_error(
            expression.span,
            f"{format_expression(expression)} is undefined or infinite in {format_count(len(undefined_labels), 'row')}, "
            f"first in row {undefined_labels[0]}. Filter out those rows, or use another transformation.",
        )
    return frozen, column.astype(bool) if column.dtype.kind == "b" else column
