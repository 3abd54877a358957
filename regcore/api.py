"""The entry points for fitting: `fit` takes keywords, and `fit_spec` takes a `ModelSpec`."""

from collections.abc import Mapping, Sequence
from copy import replace
from typing import Any

import pandas as pd

from regcore.design import ModelFrame, build_model_frame
from regcore.design.column_roles import is_numeric_identifier
from regcore.design.expressions.errors import build_error, check_columns_exist
from regcore.design.expressions.syntax import Column
from regcore.design.formula.factors import Factor, FactorKind, get_logged_column
from regcore.design.formula.parsing import Formula, parse_formula
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.limits import LOCAL, Limits
from regcore.models.base import Capability, Structure
from regcore.models.parameters import ColumnRole, ParameterKind
from regcore.models.registry import DEFAULT_MODEL
from regcore.models.result import Fit
from regcore.models.spec import ModelSpec
from regcore.notes import Note
lazy from regcore.models.common.penalized import FoldBuilder


def fit(
    frame: pd.DataFrame,
    target: str | None = None,
    predictors: Sequence[str] | None = None,
    model: str = DEFAULT_MODEL,
    *,
    formula: str | None = None,
    degree: int | Mapping[str, int] = 1,
    interactions: Sequence[Sequence[str]] | None = None,
    log: Sequence[str] | None = None,
    baseline: Mapping[str, object] | None = None,
    intercept: bool = True,
    categorical: Sequence[str] | None = None,
    limits: Limits = LOCAL,
    **parameters: Any,
) -> Fit:
    """Fit `model` to the rows of `frame` that have `target` and every predictor.

    `predictors`: column names; by default, every column that has no other use and is not an identifier.
    Text and true/false are categories.
    `formula`: R's notation, in place of `target`, `predictors`, `degree`, `interactions`, `log` and `intercept`.
    `degree`: the highest power of each numeric predictor, or a mapping by column.
    `interactions`: pairs or triples of predictors whose products are added.
    `log`: columns, the target included, to replace by their natural logarithm.
    `baseline`: by category, the reference level; by default the first of its sorted or ordered levels.
    `categorical`: numeric predictors to treat as categories.
    `intercept`: whether the model has a constant term.
    `limits`: the largest accepted numbers of rows, terms and cells.
    `parameters`: the model's own keywords, such as `covariance="HC3"` or `penalty=0.1`. Every model accepts `folds`
    and `seed`, which apply only where a parameter is chosen by cross-validation.

    Raises `DataError` for invalid input.
    """
    spec = build_spec(
        frame,
        model=model,
        target=target,
        predictors=predictors,
        formula=formula,
        categorical=categorical,
        degree=degree,
        interactions=interactions,
        log=log,
        baseline=baseline,
        intercept=intercept,
        **parameters,
    )
    result = fit_spec(frame, spec, limits=limits)
    if formula is None and predictors is None:
        omitted = _list_unused_columns(frame, spec, [spec.target, *spec.terms.predictors])
        if omitted:
            message = f"Left out as an identifier or a saved index: {format_list(omitted)}. List predictors to use it."
            return replace(result, notes=(*result.notes, Note("left_out", message)))
    return result


def build_spec(frame: pd.DataFrame, **keywords: Any) -> ModelSpec:
    """Return the specification for `keywords`, as in `fit`, with the default predictors taken from `frame`."""
    _validate_frame(frame)
    spec = ModelSpec.from_keywords(**keywords)
    if spec.terms.formula or keywords.get("predictors") is not None:
        return spec
    terms = spec.terms
    requested = {*terms.categorical, *terms.log, *(name for names in terms.interactions for name in names)}
    requested.update(terms.degree if isinstance(terms.degree, Mapping) else ())
    identifiers = {str(name) for name, column in frame.items() if is_numeric_identifier(column)} - requested
    predictors = _list_unused_columns(frame, spec, [spec.target, *identifiers])
    return replace(spec, terms=replace(terms, predictors=predictors))


def resolve_formula(frame: pd.DataFrame, spec: ModelSpec) -> tuple[ModelSpec, Formula | None]:
    """Return `spec` with any `.` written out as columns of `frame`, and its parsed formula if it has one.

    Positions in the parsed formula refer to the text as it was given.
    """
    formula = spec.terms.parsed_formula
    if formula is None:
        return spec, None
    check_columns_exist(formula.references, [str(label) for label in frame.columns])
    if not formula.dot_spans:
        return spec, formula
    names = _list_unused_columns(frame, spec, [*formula.response_columns, *formula.group_columns])
    formula = parse_formula(formula.text, names)
    return replace(spec, terms=replace(spec.terms, formula=formula.replace_dots(names))), formula


def fit_spec(
    frame: pd.DataFrame, spec: ModelSpec, *, limits: Limits = LOCAL, fold_builder: FoldBuilder | None = None
) -> Fit:
    """Fit `spec` to the complete rows of `frame`, within `limits`.

    If `spec.needs_tuning`, then `fold_builder` replaces the shuffled folds, for rows that are grouped or ordered.
    Raises `DataError` for invalid input.
    """
    _validate_frame(frame)
    spec, formula = resolve_formula(frame, spec)
    if formula:
        _check_formula_suits_model(formula, spec)
    terms = spec.terms
    model_frame = build_model_frame(
        frame,
        spec.target,
        terms.predictors,
        degree=terms.degree,
        interactions=terms.interactions,
        log=terms.log,
        baseline=terms.baseline,
        intercept=terms.intercept,
        categorical=terms.categorical,
        formula=formula,
        limits=limits,
        **_build_column_keywords(spec),
    )
    return fit_model_frame(spec, model_frame, fold_builder)


def fit_model_frame(spec: ModelSpec, model_frame: ModelFrame, fold_builder: FoldBuilder | None = None) -> Fit:
    """Fit `spec` to `model_frame`, whose design keeps its knots, centers and levels. `fit_spec` describes `fold_builder`."""
    arguments = {
        parameter.name: spec.parameters.get(parameter.name, parameter.default)
        for parameter in spec.definition.parameters
        if parameter.kind is not ParameterKind.COLUMN
    }
    if fold_builder is not None and spec.needs_tuning:
        arguments["folds"] = fold_builder
    return spec.definition.fit(model_frame, spec, **arguments)


def _list_unused_columns(frame: pd.DataFrame, spec: ModelSpec, used_names: Sequence[str]) -> tuple[str, ...]:
    """Return the columns of `frame` that are neither in `used_names` nor named by a parameter of `spec`."""
    excluded = {*used_names, *spec.auxiliary_columns}
    return tuple(name for name in map(str, frame.columns) if name not in excluded)


def _check_formula_suits_model(formula: Formula, spec: ModelSpec) -> None:
    """Raise `DataError` if the model of `spec` would ignore a part of `formula`."""
    definition = spec.definition
    if formula.random_terms and not definition.supports(Capability.RANDOM_TERMS):
        raise DataError(f'The {spec.model} model has no random terms. Remove those with |, or use model="mixed".')
    if definition.structure is Structure.LINEAR:
        return
    factors_by_column: dict[str, Factor] = {}
    for factor in formula.fixed.factors:
        expression = factor.expression
        name = expression.name if isinstance(expression, Column) else get_logged_column(expression)
        is_plain = name is not None and factor.kind in {FactorKind.INFERRED, FactorKind.CATEGORY}
        if not is_plain or factors_by_column.setdefault(str(name), factor) != factor:
            raise build_error(
                factor.span,
                f"The {spec.model} model has its own shape, and takes each column once, as it is or in log(). "
                "Remove this term, or derive a column for it.",
            )


def _build_column_keywords(spec: ModelSpec) -> dict[str, Any]:
    """Return the keywords of `build_model_frame` for the parameters of `spec` that name columns."""
    keywords: dict[str, Any] = {"auxiliary": {}, "nullable_roles": []}
    for parameter in spec.definition.parameters:
        if parameter.kind is not ParameterKind.COLUMN or parameter.name not in spec.parameters:
            names = parameter.list_columns(spec.parameters.get(parameter.name))
            keywords["auxiliary"] |= {f"{parameter.name}:{name}": name for name in names}
            continue
        column = spec.parameters[parameter.name]
        match parameter.column_role:
            case ColumnRole.WEIGHTS:
                keywords["weights"] = column
            case ColumnRole.FREQUENCY:
                keywords["frequency"] = column
            case ColumnRole.OFFSET | ColumnRole.LOG_OFFSET:
                keywords["offset"] = column
                keywords["log_offset"] = parameter.column_role is ColumnRole.LOG_OFFSET
            case ColumnRole.DATA:
                keywords["auxiliary"][parameter.name] = column
            case ColumnRole.LABELS:
                keywords["auxiliary"][parameter.name] = column
                keywords["nullable_roles"].append(parameter.name)
    return keywords


def _validate_frame(frame: object) -> None:
    if not isinstance(frame, pd.DataFrame):
        raise DataError("fit needs a pandas DataFrame. For a table from read_table, pass its .frame.")
