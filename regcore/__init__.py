"""Regression Lab's computation: read a table, fit a model, predict."""

from regcore.api import fit, fit_spec
from regcore.design.expressions import ExpressionError
from regcore.errors import DataError
from regcore.models.result import Fit
from regcore.models.spec import ModelSpec, TermSpec
from regcore.notes import Note
from regcore.reading import ChoiceError, Table, read_table
lazy from regcore.project.archive import load_project, save_project

__all__ = [
    "ChoiceError",
    "DataError",
    "ExpressionError",
    "Fit",
    "ModelSpec",
    "Note",
    "Table",
    "TermSpec",
    "fit",
    "fit_spec",
    "load_project",
    "read_table",
    "save_project",
]
