"""`ModelSpec`: an immutable, hashable and serializable description of a model to fit."""

from collections.abc import Iterable, Mapping
from typing import Any, Self, cast

import msgspec
import pandas as pd
from msgspec.structs import force_setattr

from regcore.design.columns import get_columns
from regcore.design.formula.conversion import convert_to_keywords, format_formula
from regcore.design.formula.parsing import Formula, parse_formula
from regcore.design.variables import is_numeric_column
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.models.base import ModelDefinition
from regcore.models.parameters import FOLDS, SEED, Scalar, to_scalar
from regcore.models.registry import DEFAULT_MODEL, get_definition

# `regcore.fit` accepts these for every model, and ignores them for a model that does not tune itself.
_TUNING_KEYWORDS = (FOLDS.name, SEED.name)
# The keywords that a formula replaces.
SHAPE_KEYWORDS = ("target", "predictors", "log", "degree", "interactions", "intercept")


class TermSpec(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """The keywords of `regcore.fit` that determine the terms. Lists and dictionaries are frozen on construction.

    Column names and degrees are validated against the data, by `build_model_frame`. A `formula` sets
    `predictors`, to the columns of its fixed terms, and `intercept`.
    """

    predictors: tuple[str, ...] = ()
    log: tuple[str, ...] = ()
    degree: int | frozendict[str, int] = 1
    interactions: tuple[tuple[str, ...], ...] = ()
    baseline: frozendict[str, Scalar] = frozendict()
    intercept: bool = True
    categorical: tuple[str, ...] = ()
    formula: str = ""

    def __post_init__(self) -> None:
        force_setattr(self, "predictors", _normalize_names(self.predictors))
        force_setattr(self, "degree", _normalize_degree(self.degree))
        force_setattr(self, "interactions", tuple(map(_normalize_names, self.interactions or ())))
        force_setattr(self, "log", _normalize_names(self.log))
        force_setattr(self, "baseline", _normalize_baseline(self.baseline))
        force_setattr(self, "intercept", bool(self.intercept))
        force_setattr(self, "categorical", _normalize_names(self.categorical))
        if formula := self.parsed_formula:
            _reject_shape_keywords(name for name in ("log", "interactions") if getattr(self, name))
            _reject_shape_keywords(["degree"] if self.degree != 1 else [])
            force_setattr(self, "predictors", tuple(formula.predictors))
            force_setattr(self, "intercept", formula.fixed.has_intercept)

    @property
    def parsed_formula(self) -> Formula | None:
        return parse_formula(self.formula) if self.formula else None

    @property
    def has_random_terms(self) -> bool:
        formula = self.parsed_formula
        return bool(formula and formula.random_terms)


class ModelSpec(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A model's name, target, terms and parameters, independent of any table.

    Construction validates `model` and `parameters`, raising `DataError`, and omits parameters that equal their
    defaults, so that an explicit default does not make two specifications differ.
    """

    model: str = DEFAULT_MODEL
    target: str
    terms: TermSpec = msgspec.field(default_factory=TermSpec)
    parameters: frozendict[str, Any] = frozendict()

    def __post_init__(self) -> None:
        formula = self.terms.parsed_formula
        force_setattr(self, "target", formula.target if formula else str(self.target))
        force_setattr(self, "parameters", _validate_parameters(self.definition, self.parameters))

    @classmethod
    def from_keywords(
        cls, *, target: str | None = None, formula: str | None = None, model: str = DEFAULT_MODEL, **keywords: Any
    ) -> Self:
        """Build a specification from `target` or `formula`, `model` and the other `keywords` of `regcore.fit`.

        There is no table to take a default from, so omitted `predictors` mean none. `limits` is not a keyword here.
        """
        if formula is not None:
            if not isinstance(formula, str):
                raise DataError(f'formula is {formula!r}. Use text, such as "y ~ x + z".')
            conflicts = {"target": target is not None, "predictors": keywords.get("predictors") is not None}
            conflicts["intercept"] = not keywords.get("intercept", True)
            _reject_shape_keywords(name for name, is_given in conflicts.items() if is_given)
            target = parse_formula(formula).target
            keywords["formula"] = formula
        elif target is None:
            raise DataError('The model has no target. Give target="y", or formula="y ~ x".')
        terms = {name: keywords.pop(name) for name in TermSpec.__struct_fields__ if name in keywords}
        definition = get_definition(model)
        for name in _TUNING_KEYWORDS:
            if not definition.has_parameter(name):
                keywords.pop(name, None)
        return cls(model=model, target=target, terms=TermSpec(**terms), parameters=frozendict(keywords))

    def to_keywords(self) -> dict[str, Any]:
        """Return keywords for `regcore.fit`: `target` and `predictors` or `formula`, `model`, and all non-defaults."""
        terms = self.terms
        default_terms = TermSpec()
        keywords: dict[str, Any] = {"target": self.target, "predictors": list(terms.predictors), "model": self.model}
        for name in TermSpec.__struct_fields__:
            if getattr(terms, name) != getattr(default_terms, name):
                keywords[name] = _to_mutable(getattr(terms, name))
        if terms.formula:
            keywords = {name: value for name, value in keywords.items() if name not in SHAPE_KEYWORDS}
        return keywords | {name: _to_mutable(value) for name, value in self.parameters.items()}

    def to_formula(self, frame: pd.DataFrame | None = None) -> str:
        """Return the formula of the terms. The table `frame` is needed only if one `degree` applies to all numbers."""
        terms = self.terms
        if terms.formula:
            return terms.formula
        degrees: Mapping[str, int] = terms.degree if isinstance(terms.degree, Mapping) else {}
        if not degrees and terms.degree != 1:
            if frame is None:
                raise DataError(f"degree={terms.degree} applies to the numeric predictors. Pass the table as frame.")
            columns = get_columns(frame, set(terms.predictors).difference(terms.categorical))
            numeric_names = [name for name, column in columns.items() if is_numeric_column(column)]
            degrees = dict.fromkeys(numeric_names, cast(int, terms.degree))
        return format_formula(
            self.target,
            terms.predictors,
            degrees=degrees,
            interactions=terms.interactions,
            log=terms.log,
            categorical=terms.categorical,
            intercept=terms.intercept,
        )

    def remove_formula(self) -> Self:
        """Return the same model in keywords. Raises `DataError`, with the reason, if only a formula can describe it."""
        formula = self.terms.parsed_formula
        if formula is None:
            return self
        converted = convert_to_keywords(formula)
        converted["categorical"] = list(dict.fromkeys([*self.terms.categorical, *converted["categorical"]]))
        keywords: dict[str, Any] = {**self.to_keywords(), **converted, "formula": None}
        return self.from_keywords(**keywords)

    @property
    def auxiliary_columns(self) -> list[str]:
        """The columns that the parameters name, such as weights and clusters."""
        declared = self.definition.parameters_by_name
        return [column for name, value in self.parameters.items() for column in declared[name].list_columns(value)]

    @property
    def definition(self) -> ModelDefinition:
        return get_definition(self.model)

    @property
    def resolved_parameters(self) -> dict[str, Any]:
        """The value of every parameter, defaults included."""
        return {item.name: self.parameters.get(item.name, item.default) for item in self.definition.parameters}

    @property
    def needs_tuning(self) -> bool:
        """Whether fitting chooses a parameter by cross-validation."""
        name = self.definition.tuned_parameter
        return name is not None and name not in self.parameters

    def replace_keywords(self, **changes: Any) -> Self:
        """Return a copy with `changes`, which are keywords of `regcore.fit`.

        If `changes` selects another model, the parameters that it does not take are discarded. A new `formula`
        replaces the keywords for the terms, and a change to one of those applies to the result of `remove_formula`.
        """
        if changes.get("formula"):
            keywords = {name: value for name, value in self.to_keywords().items() if name not in SHAPE_KEYWORDS}
            if not self.terms.formula:
                keywords.pop("categorical", None)  # `to_formula` writes these columns in factor().
        elif changes.keys().isdisjoint([*SHAPE_KEYWORDS, "formula"]):
            keywords = self.to_keywords()
        else:
            keywords = self.remove_formula().to_keywords()
        definition = get_definition(changes.get("model", self.model))
        offered = {parameter.name for parameter in definition.form_parameters} | set(_TUNING_KEYWORDS)
        if definition is not self.definition:
            for name in self.parameters.keys() - offered:
                del keywords[name]
        return self.from_keywords(**keywords | changes)


def _reject_shape_keywords(names: Iterable[str]) -> None:
    if conflicts := format_list(names):
        raise DataError(f"A formula describes all the terms, so it cannot be combined with {conflicts}. Remove either.")


def _validate_parameters(definition: ModelDefinition, values: Mapping[str, Any]) -> frozendict[str, Any]:
    declared = definition.parameters_by_name
    unknown = [name for name in values if name not in declared]
    if unknown:
        raise DataError(
            f"The {definition.name} model does not take {format_list(unknown)}. "
            f"Its own keywords: {format_list(declared) or 'none'}."
        )
    validated = {name: parameter.validate(values[name]) for name, parameter in declared.items() if name in values}
    return frozendict({name: value for name, value in validated.items() if value != declared[name].default})


def _normalize_names(names: Iterable[object] | None) -> tuple[str, ...]:
    if names is None:
        return ()
    if isinstance(names, str):
        return (names,)
    return tuple(map(str, names))


def _normalize_degree(degree: object) -> object:
    if isinstance(degree, Mapping):
        return frozendict({str(name): to_scalar(value) for name, value in degree.items()}) or 1
    return to_scalar(degree)


def _normalize_baseline(baseline: Mapping[str, object] | None) -> frozendict[str, Scalar]:
    levels = baseline or {}
    return frozendict({str(name): to_scalar(level) for name, level in levels.items() if level is not None})


def _to_mutable(value: object) -> object:
    """Return the list or dictionary that a user would pass, so that `repr` gives ordinary source code."""
    if isinstance(value, Mapping):
        return {key: _to_mutable(item) for key, item in value.items()}
    return list(value) if isinstance(value, tuple) else value
