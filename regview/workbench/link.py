"""Conversion between the `AnalysisSpec` of an example and the query parameters of its link.

The analysis of an upload is never converted. The parameter names and values are a stored format.
"""

from collections.abc import Mapping
from copy import replace
from datetime import date
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, urlencode

from regcore.design import MAX_DEGREE
from regcore.design.variables import MAX_MAGNITUDE, is_date_column
from regcore.inference.marginal_means import ADJUSTMENTS
from regcore.models.base import ModelDefinition
from regcore.models.parameters import Parameter, ParameterKind
from regcore.models.registry import get_definition, list_definitions, list_model_names
from regcore.models.spec import ModelSpec
from regcore.project import (
    AnalysisSpec,
    DataTable,
    DiagnosticsSpec,
    InferenceMethod,
    InferenceSpec,
    ModelChoices,
    PlotSpec,
    PredictionInput,
    PredictionSpec,
    SplitSpec,
)
from regcore.project.spec import (
    MAX_FOLD_COUNT,
    MAX_KEPT_MODELS,
    MAX_SCATTER_PLOTS,
    MAX_SPLIT_SEED,
    MIN_FOLD_COUNT,
    RESAMPLE_COUNTS,
)
from regview.state.settings import Settings
from regview.workbench.link_values import (
    Parser,
    format_value,
    make_choice_parser,
    make_list_parser,
    make_mapping_parser,
    make_number_parser,
    parse_boolean,
)

INTERVAL_LEVELS = (0.8, 0.9, 0.95, 0.99)

_KEPT_KEYS = tuple(f"kept{number}" for number in range(1, MAX_KEPT_MODELS + 1))
_INFERENCE_KEYS = frozendict(
    method="test", anova_type="anova_type", joint_terms="joint", hypothesis="hypothesis", factors="means_by",
    adjustment="adjustment", slope_predictor="slope_of", moderator="moderator", permuted_term="permute",
    resample_count="resamples", seed="resample_seed",
)  # fmt: skip
_TERM_SEPARATOR = ";"  # A term such as poly(x, 2) contains commas.
_parse_float = make_number_parser(float, -MAX_MAGNITUDE, MAX_MAGNITUDE)
_parse_degree = make_number_parser(int, 1, MAX_DEGREE)


def write_link(settings: Settings, spec: AnalysisSpec, table: DataTable) -> None:
    """Store the link to `spec`, an analysis of the example `table`, in `settings`."""
    link = encode_link(spec, table)
    for key in (*_build_term_parsers(table), *_list_form_parameters(), *build_analysis_parsers(table)):
        settings.write_value(key, link.get(key, ""))
        settings.declared_names.add(key)


def apply_link(spec: AnalysisSpec, settings: Settings, table: DataTable) -> AnalysisSpec:
    """Return the analysis of the example `table` that the link in `settings` describes. Invalid values are discarded.

    If that is the link to `spec`, the result is `spec`, which also has the fields that a link omits.
    """
    values = _read_values(settings, build_analysis_parsers(table))
    split_fields = _select_fields(values, fold_count="folds", seed="split_seed", is_sealed="sealed")
    linked_spec = AnalysisSpec(
        source=spec.source,
        excluded_rows=frozenset(values.get("excluded", ())),
        current_model=_read_model_choices(settings, table),
        kept_models=tuple(values[key] for key in _KEPT_KEYS if key in values),
        alternative_models=values.get("rivals"),
        split=SplitSpec(**split_fields, **values.get("split", {})),
        diagnostics=DiagnosticsSpec(time_ordered=values.get("time_ordered"), group=values.get("group")),
        prediction=PredictionSpec(**_select_fields(values, input="source", level="level", typed_values="at")),
        plots=PlotSpec(scatter_columns=values.get("plots"), effect_predictor=values.get("effect")),
        inference=InferenceSpec(**_select_fields(values, **_INFERENCE_KEYS)),
    )
    return spec if encode_link(spec, table) == encode_link(linked_spec, table) else linked_spec


def encode_link(spec: AnalysisSpec, table: DataTable) -> dict[str, str]:
    """Return the query parameters in which `spec` differs from the default analysis of `table`."""
    model = spec.current_model.resolve_model(table)
    keywords = {"target": model.target} | model.to_keywords()
    if spec.current_model.get_inference_keywords(model.model):  # Even a default value ends the automatic choice.
        keywords.setdefault("covariance", "classical")
    if not model.terms.formula and not set(model.terms.predictors).isdisjoint(table.category_code_columns):
        keywords.setdefault("categorical", [])  # Without this key, integer codes are categories.
    default_values = _collect_values(AnalysisSpec(source=spec.source))
    default_keywords = ModelChoices().resolve_model(table).to_keywords()
    if keywords["target"] == default_keywords["target"]:  # Another target has other defaults, so none is omitted.
        default_values |= default_keywords
    values = keywords | _collect_values(spec)
    return {key: format_value(value) for key, value in values.items() if value != default_values.get(key)}


def build_analysis_parsers(table: DataTable) -> dict[str, Parser]:
    """Return, by key, the parsers for `table` of everything in a link but the current model."""
    parse_column = make_choice_parser(table.frame)
    return {
        "excluded": make_list_parser(make_number_parser(int, 1, len(table.frame))),
        "split": partial(_parse_grouping, table),
        "folds": make_number_parser(int, MIN_FOLD_COUNT, MAX_FOLD_COUNT),
        "split_seed": make_number_parser(int, 0, MAX_SPLIT_SEED),
        "sealed": parse_boolean,
        "at": make_mapping_parser(parse_column, partial(_parse_typed_value, table)),
        **dict.fromkeys(_KEPT_KEYS, partial(_parse_kept_model, table)),
        "plots": lambda text: make_list_parser(parse_column)(text)[:MAX_SCATTER_PLOTS],
        "effect": parse_column,
        "time_ordered": parse_boolean,
        "group": parse_column,
        "rivals": make_list_parser(make_choice_parser(list_model_names())),
        "source": make_choice_parser(PredictionInput),
        "level": make_choice_parser(INTERVAL_LEVELS),
        "test": make_choice_parser(InferenceMethod),
        "anova_type": make_choice_parser([1, 2, 3]),
        "joint": lambda text: tuple(dict.fromkeys(text.split(_TERM_SEPARATOR))),
        "hypothesis": str,
        "means_by": make_list_parser(parse_column),
        "adjustment": make_choice_parser(ADJUSTMENTS),
        "slope_of": parse_column,
        "moderator": parse_column,
        "permute": str,
        "resamples": make_choice_parser(RESAMPLE_COUNTS),
        "resample_seed": make_number_parser(int, 0, MAX_SPLIT_SEED),
    }


def _collect_values(spec: AnalysisSpec) -> dict[str, Any]:
    """Return the values of `spec` under the keys of `build_analysis_parsers`."""
    values = {
        "excluded": sorted(spec.excluded_rows),
        "split": spec.split.grouping_keywords or ({"time": False} if spec.split.time is False else {}),
        "folds": spec.split.fold_count,
        "split_seed": spec.split.seed,
        "sealed": spec.split.is_sealed,
        "at": spec.prediction.typed_values,
        "plots": None if spec.plots.scatter_columns is None else list(spec.plots.scatter_columns),
        "effect": spec.plots.effect_predictor,
        "time_ordered": spec.diagnostics.time_ordered,
        "group": spec.diagnostics.group,
        "rivals": None if spec.alternative_models is None else list(spec.alternative_models),
        "source": spec.prediction.input,
        "level": spec.prediction.level,
        **{key: getattr(spec.inference, field) for field, key in _INFERENCE_KEYS.items()},
        "joint": _TERM_SEPARATOR.join(spec.inference.joint_terms),
        "means_by": list(spec.inference.factors),
    }
    for key, model in zip(_KEPT_KEYS, spec.kept_models, strict=False):
        values[key] = urlencode(
            {name: format_value(value) for name, value in ({"target": model.target} | model.to_keywords()).items()},
            safe=",:",
        )
    return values


def _read_values(settings: Settings, parsers: Mapping[str, Parser]) -> dict[str, Any]:
    values = {key: settings.read_value(key, parse, None) for key, parse in parsers.items()}
    return {key: value for key, value in values.items() if value is not None}


def _select_fields(values: Mapping[str, Any], **keys_by_field: str) -> dict[str, Any]:
    return {field: values[key] for field, key in keys_by_field.items() if key in values}


def _read_model_choices(settings: Settings, table: DataTable) -> ModelChoices:
    term_parsers = _build_term_parsers(table)
    default, _ = table.get_default_model(settings.read_value("target", term_parsers["target"], None))
    term_parsers["model"] = make_choice_parser(table.models_by_target[default.target])
    choices = ModelChoices(**_read_values(settings, term_parsers))
    definition = get_definition(choices.model or default.model)
    # Another model's parameter is parsed and dropped, so that only an invalid value causes a warning.
    parameters = _list_form_parameters() | _list_form_parameters(definition)
    parsers = {name: _make_parameter_parser(item, table, default.target) for name, item in parameters.items()}
    values = _read_values(settings, parsers)
    accepted = {name: value for name, value in values.items() if name in _list_form_parameters(definition)}
    return replace(choices, parameters=frozendict({definition.name: frozendict(accepted)})) if accepted else choices


def _list_form_parameters(definition: ModelDefinition | None = None) -> dict[str, Parameter]:
    """Return the form parameters of `definition`, or of every model, by name."""
    definitions = [definition] if definition else list_definitions()
    return {parameter.name: parameter for item in definitions for parameter in item.form_parameters}


def _build_term_parsers(table: DataTable) -> dict[str, Parser]:
    """Return the parsers of the fields of `ModelChoices`, other than `parameters`."""
    parse_column = make_choice_parser(table.frame)
    parse_numeric_column = make_choice_parser(table.numeric_columns)
    return {
        "target": make_choice_parser(table.models_by_target),
        "predictors": make_list_parser(parse_column),
        "model": make_choice_parser(list_model_names()),
        "log": make_list_parser(parse_numeric_column),
        "degree": make_mapping_parser(parse_numeric_column, lambda _, text: _parse_degree(text)),
        "interactions": make_list_parser(partial(_parse_interaction, table)),
        "baseline": make_mapping_parser(parse_column, partial(_parse_level, table)),
        "intercept": parse_boolean,
        "categorical": make_list_parser(parse_column),
        "formula": _validate_formula,
    }


def _validate_formula(text: str) -> str:
    return ModelSpec.from_keywords(formula=text).terms.formula


def _make_parameter_parser(parameter: Parameter, table: DataTable, target: str) -> Parser:
    match parameter.kind:
        case ParameterKind.FLOAT:
            return make_number_parser(float, *parameter.input_bounds)
        case ParameterKind.INTEGER:
            return make_number_parser(int, *parameter.input_bounds)
        case ParameterKind.BOOLEAN:
            return parse_boolean
        case ParameterKind.CHOICE:
            return make_choice_parser(parameter.choices)
        case ParameterKind.COLUMN:
            return make_choice_parser(table.frame)
        case ParameterKind.COLUMNS:
            return make_list_parser(make_choice_parser(table.frame))
        case ParameterKind.COLUMN_LISTS:
            parse_column = make_choice_parser(table.frame)
            return make_mapping_parser(parse_column, lambda _, text: tuple(map(parse_column, text.split(":"))))
        case ParameterKind.LEVELS:
            return make_list_parser(partial(_parse_level, table, target))
        case ParameterKind.TARGET_LEVEL:
            return partial(_parse_level, table, target)
        case ParameterKind.EXPRESSION:
            return str
        case ParameterKind.START_VALUES:
            return make_mapping_parser(str, lambda _, text: _parse_float(text))


def _parse_level(table: DataTable, column: str, text: str) -> Any:
    return make_choice_parser(table.frame[column].dropna().unique().tolist())(text)


def _parse_interaction(table: DataTable, text: str) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(map(make_choice_parser(table.frame), text.split(":"))))
    if len(names) != 2:
        raise ValueError(f"{text!r} does not name two different columns.")
    return names


def _parse_grouping(table: DataTable, text: str) -> dict[str, Any]:
    keyword, _, column = text.partition(":")
    if keyword == "group":
        return {"group": make_choice_parser(table.frame)(column)}
    if keyword == "time":
        return {"time": make_choice_parser([True, False, *table.numeric_columns])(column)}
    raise ValueError(f"{text!r} starts with neither group nor time.")


def _parse_typed_value(table: DataTable, column: str, text: str) -> Any:
    if is_date_column(table.frame[column]):
        return date.fromisoformat(text).isoformat()
    return _parse_float(text) if column in table.numeric_columns else text


def _parse_kept_model(table: DataTable, text: str) -> ModelSpec:
    return _read_model_choices(Settings(dict(parse_qsl(text))), table).resolve_model(table)
