"""The user's choices for the current model, and their resolution against a table."""

from collections.abc import Mapping
from copy import replace
from typing import Any

from msgspec.structs import force_setattr

from regcore.analysis.default_inference import INFERENCE_KEYWORDS
from regcore.api import resolve_formula
from regcore.design.formula.parsing import parse_formula
from regcore.models.base import Capability, ModelDefinition, Structure
from regcore.models.parameters import ParameterKind, Scalar, to_scalar
from regcore.models.registry import get_definition
from regcore.models.spec import SHAPE_KEYWORDS, ModelSpec, TermSpec
from regcore.project.data import DataTable
from regcore.project.immutable import FrozenSpec, freeze_value


class ModelChoices(FrozenSpec, frozen=True, kw_only=True):
    """Keywords of `regcore.fit` that override a table's default model. None selects the default.

    Unlike a `ModelSpec`, it retains choices that do not apply at present, so that switching to another model or
    removing a predictor, and then reverting, loses nothing. Lists and dictionaries are frozen on construction.

    formula: replaces `predictors`, `log`, `degree`, `interactions` and `intercept`, until one of those changes.
    parameters: each model's own keywords, by model name.
    """

    target: str | None = None
    model: str | None = None
    predictors: tuple[str, ...] | None = None
    log: tuple[str, ...] = ()
    degree: frozendict[str, int] = frozendict()
    interactions: tuple[tuple[str, ...], ...] = ()
    baseline: frozendict[str, Scalar] = frozendict()
    intercept: bool = True
    parameters: frozendict[str, frozendict[str, Any]] = frozendict()
    categorical: tuple[str, ...] | None = None
    formula: str = ""

    def __post_init__(self) -> None:
        for name in ("predictors", "log", "degree", "interactions", "categorical"):
            force_setattr(self, name, freeze_value(getattr(self, name)))
        force_setattr(self, "baseline", frozendict({name: to_scalar(level) for name, level in self.baseline.items()}))
        # A ModelSpec of each model validates the names and values of its parameters.
        for model, values in self.parameters.items():
            ModelSpec(model=model, target="", parameters=values)
        force_setattr(self, "parameters", freeze_value(self.parameters))

    @classmethod
    def from_model(cls, model: ModelSpec) -> ModelChoices:
        """Return the choices that resolve to `model`."""
        keywords = {"categorical": model.terms.categorical} | model.to_keywords()
        if isinstance(keywords.get("degree"), int):
            keywords["degree"] = dict.fromkeys(model.terms.predictors, keywords["degree"])
        return cls().apply_changes(model.definition, keywords)

    def apply_changes(self, definition: ModelDefinition, changes: Mapping[str, Any]) -> ModelChoices:
        """Return a copy with `changes`, which are keywords of `regcore.fit` for the model `definition`."""
        declared = definition.parameters_by_name
        fields = {name: value for name, value in changes.items() if name not in declared}
        values = {name: declared[name].validate(value) for name, value in changes.items() if name in declared}
        if fields.get("formula"):
            formula = parse_formula(fields["formula"])
            fields |= {"target": formula.target, "predictors": formula.predictors}
        elif not fields.keys().isdisjoint(SHAPE_KEYWORDS):
            fields["formula"] = ""
        if values:
            merged = self.parameters.get(definition.name, frozendict()) | values
            fields["parameters"] = self.parameters | {definition.name: merged}
        return replace(self, **fields)

    def replace_target(self, old_target: str, new_target: str) -> ModelChoices:
        """Return a copy with `new_target` and its default model, without the choices that were about `old_target`."""
        parameters = {model: values for model, values in self.parameters.items() if not _has_target_level(model)}
        log = tuple(name for name in self.log if name != old_target)
        return replace(self, target=new_target, model=None, formula="", log=log, parameters=frozendict(parameters))

    def get_inference_keywords(self, model: str) -> dict[str, Any]:
        """Return the user's own choices of standard errors for `model`. Any of them disables the automatic choice."""
        return {name: value for name, value in self.parameters.get(model, {}).items() if name in INFERENCE_KEYWORDS}

    def reset_inference(self, model: str) -> ModelChoices:
        """Return a copy in which the standard errors of `model` are chosen automatically."""
        values = {
            name: value for name, value in self.parameters.get(model, {}).items() if name not in INFERENCE_KEYWORDS
        }
        return replace(self, parameters=self.parameters | {model: frozendict(values)})

    def resolve_model(self, table: DataTable) -> ModelSpec:
        """Return the default model of `table`, overridden by the choices that apply to it."""
        default, _ = table.get_default_model(self.target if self.target in table.models_by_target else None)
        target = default.target
        is_suitable = self.model in table.models_by_target[target]
        definition = get_definition(self.model) if self.model and is_suitable else default.definition
        requested = default.terms.predictors if self.predictors is None else self.predictors
        predictors = [name for name in requested if name in table.frame and name != target]
        terms = self._resolve_terms(table, definition, target, predictors)
        if self.formula and definition.structure is Structure.LINEAR:
            formula = parse_formula(self.formula)
            if formula.target == target and all(reference.name in table.frame for reference in formula.references):
                baseline = {name: level for name, level in self.baseline.items() if name in formula.predictors}
                categorical = tuple(name for name in self.categorical or () if name in formula.predictors)
                terms = TermSpec(formula=self.formula, baseline=frozendict(baseline), categorical=categorical)
        model = ModelSpec(model=definition.name, target=target, terms=terms)
        return resolve_formula(table.frame, replace(model, parameters=self._resolve_parameters(table, model)))[0]

    def _resolve_terms(
        self, table: DataTable, definition: ModelDefinition, target: str, predictors: list[str]
    ) -> TermSpec:
        codes = table.category_code_columns if self.categorical is None else self.categorical
        numeric = [name for name in predictors if name in table.numeric_columns and name not in codes]
        if definition.structure is Structure.CURVE:
            numeric = numeric[:1]
            predictors = numeric
        loggable = [*numeric, target] if definition.supports(Capability.LOG_TARGET) else numeric
        terms = TermSpec(predictors=tuple(predictors), log=tuple(name for name in self.log if name in loggable))
        terms = replace(terms, categorical=tuple(name for name in codes if name in predictors))
        if definition.structure is not Structure.LINEAR:
            return terms
        categorical = set(predictors).difference(numeric)
        return replace(
            terms,
            degree=frozendict({name: power for name, power in self.degree.items() if name in numeric and power != 1}),
            interactions=tuple(names for names in self.interactions if set(names) <= set(predictors)),
            baseline=frozendict({name: level for name, level in self.baseline.items() if name in categorical}),
            intercept=self.intercept,
        )

    def _resolve_parameters(self, table: DataTable, model: ModelSpec) -> frozendict[str, Any]:
        declared = model.definition.parameters_by_name
        values = {name: item.form_initial for name, item in declared.items() if item.form_initial is not None}
        for name, value in self.parameters.get(model.model, {}).items():
            is_single_column = declared[name].kind is ParameterKind.COLUMN
            available = table.list_auxiliary_columns(model) if is_single_column else table.frame.columns
            if all(column in available for column in declared[name].list_columns(value)):
                values[name] = value
        return _omit_inapplicable_parameters(values, model)


def _omit_inapplicable_parameters(values: dict[str, Any], model: ModelSpec) -> frozendict[str, Any]:
    """Return the parameter `values` of `model` without those that another choice hides or leaves incomplete."""
    omitted = set()
    if values.get("covariance") != "HAC":
        omitted.add("lags")
    if values.get("curve"):
        omitted |= {"expression", "start"}
    if model.terms.has_random_terms:
        omitted.add("random_intercept")
    if instruments := values.get("instruments"):
        complete = {
            name: columns for name, columns in instruments.items() if columns and name in model.terms.predictors
        }
        values = values | {"instruments": complete}
    return frozendict({name: value for name, value in values.items() if name not in omitted})


def _has_target_level(model: str) -> bool:
    return any(
        parameter.kind in (ParameterKind.TARGET_LEVEL, ParameterKind.LEVELS)
        for parameter in get_definition(model).parameters
    )
