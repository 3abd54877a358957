"""The controls for a model's own parameters, generated from its `ModelDefinition`."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from regcore import DataError
from regcore.models.parameters import ColumnRole, Parameter, ParameterKind
from regcore.models.solvers.expression import parse_expression
from regcore.project import Project, edits
from regview.workbench.column_labels import abbreviate_column
from regview.workbench.session import bind_callback
from regview.workbench.steps import widgets
from regview.workbench.steps.number_box import show_number_box

_DEFAULT_START_VALUE = 1.0
_NO_SELECTION = ""
# These define their model, so they are in the toolbar under these labels.
_TOOLBAR_LABELS = frozendict(curve="Curve", random_intercept="Groups")
# Few tables need these, so they are in a section that starts collapsed.
_DESIGN_PARAMETERS = frozenset({"weights", "frequency", "autocorrelation", "absorb", "instruments"})
# A column chosen for any other parameter is removed from the predictors.
_PREDICTOR_COMPATIBLE_PARAMETERS = frozenset({"cluster", "weights", "by"})
_LABEL_ROLES = frozenset({ColumnRole.DATA, ColumnRole.LABELS})


class ParameterForm:
    """The controls for the parameters of the current model of `project`."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._analysis = project.analysis
        self._table = self._analysis.table
        self._model = self._analysis.model
        self._predictors = list(self._model.terms.predictors)
        numeric_columns = set(self._table.numeric_columns).difference(self._model.terms.categorical)
        self._numeric_predictors = [name for name in self._predictors if name in numeric_columns]
        self._format_column = partial(abbreviate_column, self._table)
        self._parameters = [item for item in self._model.definition.form_parameters if self._is_relevant(item)]

    def _is_relevant(self, parameter: Parameter) -> bool:
        values = self._model.parameters
        match parameter.name:
            case "lags":
                return values.get("covariance") == "HAC"
            case "expression" | "start":
                return "curve" not in values
            case "random_intercept":
                return not self._model.terms.has_random_terms
        return True

    def _show_toolbar_parameters(self) -> None:
        for parameter in self._parameters:
            if parameter.name not in _TOOLBAR_LABELS:
                continue
            value = self._model.parameters.get(parameter.name, _NO_SELECTION)
            if parameter.kind is ParameterKind.CHOICE:
                labels = {_NO_SELECTION: parameter.placeholder, **parameter.choices}
                binding = self._bind_keyword(parameter.name, value, lambda choice: choice or None)
            else:
                labels = {_NO_SELECTION: "choose a column"}
                labels |= {name: self._format_column(name) for name in self._list_column_options(parameter)}
                binding = self._bind_columns(parameter, value)
            widgets.show_menu(_TOOLBAR_LABELS[parameter.name], list(labels), labels.__getitem__, **binding)

    def _show_common_parameters(self) -> None:
        for parameter in self._parameters:
            if parameter.name not in _TOOLBAR_LABELS and parameter.name not in _DESIGN_PARAMETERS:
                self._show_parameter_field(parameter, self._model.resolved_parameters[parameter.name])

    def _show_design_parameters(self) -> None:
        parameters = [parameter for parameter in self._parameters if parameter.name in _DESIGN_PARAMETERS]
        if not parameters:
            return
        title = (
            "Weights, time series, panels, instruments" if "absorb" in self._model.resolved_parameters else "Weights"
        )
        with st.expander(title, expanded=not _DESIGN_PARAMETERS.isdisjoint(self._model.parameters)):
            for parameter in parameters:
                self._show_parameter_field(parameter, self._model.resolved_parameters[parameter.name])

    def _list_column_options(self, parameter: Parameter) -> list[str]:
        names = self._table.list_auxiliary_columns(self._model)
        if parameter.column_role not in _LABEL_ROLES:
            selected = self._model.parameters.get(parameter.name)
            return [name for name in names if name in self._table.numeric_columns or name == selected]
        if parameter.name in _PREDICTOR_COMPATIBLE_PARAMETERS:
            return names
        if self._model.terms.formula and parameter.kind is ParameterKind.COLUMN:
            return names
        return list(dict.fromkeys([*names, *self._predictors]))

    def _set_columns(self, parameter: Parameter, value: Any) -> None:
        changes = {parameter.name: value or None}
        columns = parameter.list_columns(value or None)
        is_exclusive = parameter.name not in _PREDICTOR_COMPATIBLE_PARAMETERS and not self._model.terms.formula
        if is_exclusive and not set(columns).isdisjoint(self._predictors):
            changes["predictors"] = [name for name in self._predictors if name not in columns]
        self._apply_changes(changes)

    def _bind_columns(self, parameter: Parameter, value: Any) -> dict[str, Any]:
        return bind_callback(parameter.name, value, partial(self._set_columns, parameter))

    def _show_instrument_fields(self, parameter: Parameter) -> None:
        # The resolved model omits a predictor that has no instrument yet, so the fields show the stored choice.
        values: Mapping[str, Any] = self._project.spec.current_model.parameters.get(self._model.model, frozendict())
        stored = values.get(parameter.name) or {}
        instrumented = [name for name in stored if name in self._predictors]
        options = [name for name in self._table.frame if name not in (self._model.target, *instrumented)]
        instruments = [name for name in parameter.list_columns(stored) if name in options]

        def set_instruments(predictors: list[str], columns: list[str]) -> None:
            columns = [name for name in columns if name not in predictors]
            self._set_columns(parameter, dict.fromkeys(predictors, columns))

        binding = bind_callback("instrumented", instrumented, lambda names: set_instruments(names, instruments))
        label = "Instrumented predictors (two-stage least squares)"
        st.multiselect(label, self._predictors, format_func=self._format_column, placeholder="None", **binding)
        if instrumented:
            binding = bind_callback(parameter.name, instruments, partial(set_instruments, instrumented))
            st.multiselect(parameter.label, options, format_func=self._format_column, **binding)

    def _apply_changes(self, changes: Mapping[str, Any]) -> None:
        self._project.update_spec(edits.update_model, self._model, changes)

    def _bind_keyword(
        self, keyword: str, value: Any, convert: Callable[[Any], Any] = lambda value: value
    ) -> dict[str, Any]:
        return bind_callback(keyword, value, lambda new_value: self._apply_changes({keyword: convert(new_value)}))

    def _bind_entry(self, keyword: str, mapping: Mapping[str, Any], index: int, key: str, value: Any) -> dict[str, Any]:
        """Bind the widget number `index` to the entry `key` of `mapping`, which is the value of `keyword`."""
        return bind_callback(
            f"{keyword}.{index}", value, lambda new_value: self._apply_changes({keyword: {**mapping, key: new_value}})
        )

    def _show_parameter_field(self, parameter: Parameter, value: Any) -> None:
        name = parameter.name
        label = parameter.label
        match parameter.kind:
            case ParameterKind.FLOAT | ParameterKind.INTEGER:
                self._show_number_field(parameter, value)
            case ParameterKind.BOOLEAN:
                st.toggle(label, **self._bind_keyword(name, value))
            case ParameterKind.CHOICE:
                choices = parameter.choices
                st.selectbox(label, list(choices), format_func=choices.__getitem__, **self._bind_keyword(name, value))
            case ParameterKind.COLUMN:
                st.selectbox(
                    label,
                    self._list_column_options(parameter),
                    index=None,
                    format_func=self._format_column,
                    placeholder=parameter.placeholder,
                    **self._bind_columns(parameter, value),
                )
            case ParameterKind.COLUMNS:
                options = self._list_column_options(parameter)
                binding = self._bind_columns(parameter, list(value or ()))
                st.multiselect(label, options, format_func=self._format_column, placeholder="Nothing", **binding)
            case ParameterKind.COLUMN_LISTS:
                self._show_instrument_fields(parameter)
            case ParameterKind.TARGET_LEVEL:
                levels = self._list_target_levels()
                st.selectbox(label, levels, **self._bind_keyword(name, value if value in levels else levels[-1]))
            case ParameterKind.LEVELS:
                levels = self._list_target_levels()
                selected = [level for level in value or () if level in levels]
                binding = self._bind_keyword(name, selected, lambda chosen: chosen or None)
                st.multiselect(label, levels, placeholder="Choose each, from first to last", **binding)
            case ParameterKind.EXPRESSION:
                # Starting values belong to the coefficients of the previous expression.
                cleared = {item.name: item.default for item in self._list_parameters(ParameterKind.START_VALUES)}
                binding = bind_callback(name, value, lambda text: self._apply_changes({name: text, **cleared}))
                st.text_input(label, **binding)
            case ParameterKind.START_VALUES:
                self._show_start_fields(name, value or self._get_default_start_values())

    def _list_target_levels(self) -> list[Any]:
        """Return the target's values in the model's order, whose last is the default class to predict."""
        levels = sorted(self._table.frame[self._model.target].dropna().unique().tolist())
        chosen = [level for level in self._model.parameters.get("levels", ()) if level in levels]
        return chosen if len(chosen) == len(levels) else levels

    def _show_number_field(self, parameter: Parameter, value: float | None) -> None:
        options: dict[str, Any] = {}
        if parameter.placeholder or parameter.default is None:
            options["placeholder"] = parameter.placeholder
            if value == parameter.default:
                value = None

        def apply_number(number: float | None) -> None:
            self._apply_changes({parameter.name: parameter.default if number is None else number})

        if parameter.kind is ParameterKind.FLOAT:
            options |= {"decimal_mark": self._table.decimal_mark, "bounds": parameter.input_bounds}
            show_number_box(parameter.label, parameter.name, value, apply_number, **options)
            return
        if options:
            options["value"] = None
        low, high = (int(bound) if math.isfinite(bound) else None for bound in parameter.input_bounds)
        binding = bind_callback(parameter.name, value, apply_number)
        st.number_input(parameter.label, low, high, step=int(parameter.form_step or 1), **options, **binding)

    def _list_parameters(self, kind: ParameterKind) -> list[Parameter]:
        return [parameter for parameter in self._model.definition.parameters if parameter.kind is kind]

    def _get_default_start_values(self) -> dict[str, float]:
        values: dict[str, float] = {}
        for parameter in self._list_parameters(ParameterKind.EXPRESSION):
            try:
                expression = parse_expression(self._model.resolved_parameters[parameter.name])
            except DataError:  # The fit reports the same error on the page.
                continue
            values |= dict.fromkeys(expression.parameters, _DEFAULT_START_VALUE)
        return values

    def _show_start_fields(self, keyword: str, start_values: Mapping[str, float]) -> None:
        def apply_start(name: str, number: float | None) -> None:
            self._apply_changes({keyword: {**start_values, name: _DEFAULT_START_VALUE if number is None else number}})

        for index, (name, value) in enumerate(start_values.items()):
            on_change = partial(apply_start, name)
            show_number_box(
                f"Start {name} at", f"{keyword}.{index}", value, on_change, decimal_mark=self._table.decimal_mark
            )
