"""From a table to a design matrix.

    columns → variables → encoders → terms → matrix

`model_frame.build_model_frame` runs this pipeline on the training rows. The resulting `Design` repeats it on new rows.
"""

from regcore.design.columns import get_column, get_columns
from regcore.design.encoders import CategoryEncoder, PowerEncoder, TermEncoder
from regcore.design.formula.random_terms import RandomTerm
from regcore.design.matrix import Design, build_design
from regcore.design.model_frame import ModelFrame, build_model_frame
from regcore.design.polynomials import MAX_DEGREE
from regcore.design.splines import SplineEncoder
from regcore.design.terms import INTERCEPT, FormulaTerm, Term
from regcore.design.variables import CategoricalVariable, EncodedColumns, NumericVariable, Variable

__all__ = [
    "INTERCEPT",
    "MAX_DEGREE",
    "CategoricalVariable",
    "CategoryEncoder",
    "Design",
    "EncodedColumns",
    "FormulaTerm",
    "ModelFrame",
    "NumericVariable",
    "PowerEncoder",
    "RandomTerm",
    "SplineEncoder",
    "Term",
    "TermEncoder",
    "Variable",
    "build_design",
    "build_model_frame",
    "get_column",
    "get_columns",
]
