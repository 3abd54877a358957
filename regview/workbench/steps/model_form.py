"""The controls that edit the current model: its target, terms and type."""

import itertools

import streamlit as st

from regcore.analysis.level_order import sort_levels
from regcore.design import MAX_DEGREE
from regcore.design.variables import is_date_column
from regcore.models.base import Capability, Structure
from regcore.models.registry import get_definition
from regview.formatting import escape_markdown
from regview.widgets.messages import show_message
from regview.workbench.column_labels import TICK_LENGTH
from regview.workbench.session import bind_callback
from regview.workbench.steps import widgets
from regview.workbench.steps.parameter_form import ParameterForm

_MAX_WRAPPED_PREDICTORS = 6  # A longer list scrolls sideways, so that it does not push the plots down.
_MAX_INTERACTING_PREDICTORS = 60  # These already form 1,770 pairs.
_DEFAULT_DEGREE = 2
_FORM_WIDTH = 380


class ModelForm(ParameterForm):
    """The controls for the current model of `project`."""

    def show_main_fields(self) -> None:
        """Show the target, the predictors and the model menu."""
        target = self._model.target
        widgets.show_target_menu(self._project)
        if self._model.definition.structure is Structure.CURVE:
            options = [name for name in self._table.numeric_columns if name != target]
            selected = next(iter(self._predictors), None)
            binding = bind_callback("predictor", selected, lambda name: self._apply_changes({"predictors": [name]}))
            widgets.show_column_menu("Predictor", self._table, options, **binding)
        else:
            st.markdown("Predictors:", width="content")
            st.multiselect(
                "Predictors",
                [name for name in self._table.frame if name != target],
                format_func=self._format_column,
                placeholder="None",
                label_visibility="collapsed",
                width=_FORM_WIDTH,
                wrap=len(self._predictors) <= _MAX_WRAPPED_PREDICTORS,
                disabled=bool(self._model.terms.formula),  # An edit here would discard the formula's other terms.
                **self._bind_keyword("predictors", self._predictors),
            )
        names = self._table.models_by_target[target]
        binding = self._bind_keyword("model", self._model.model)
        widgets.show_menu("Model", names, lambda name: get_definition(name).title, max_width=200, **binding)
        self._show_toolbar_parameters()

    def show_option_fields(self) -> None:
        """Show the model's own parameters, then the transformations of its terms."""
        definition = self._model.definition
        with st.container(width=_FORM_WIDTH):
            self._show_common_parameters()
            if self._model.terms.formula:
                show_message("These terms go beyond the menus. Change them in the formula.", "quiet")
                self._show_baseline_fields()
            else:
                self._show_log_field()
                if definition.structure is Structure.LINEAR:
                    self._show_degree_fields()
                    self._show_categorical_field()
                    self._show_interaction_field()
                    self._show_baseline_fields()
                    st.toggle("Fit an intercept", **self._bind_keyword("intercept", self._model.terms.intercept))
            self._show_design_parameters()

    def _show_categorical_field(self) -> None:
        options = [name for name in self._predictors if name in self._table.numeric_columns]
        selected = [name for name in self._model.terms.categorical if name in options]
        binding = self._bind_keyword("categorical", selected)
        st.multiselect(
            "Treat as categories", options, format_func=self._format_column, placeholder="Nothing", **binding
        )

    def _show_log_field(self) -> None:
        target = self._model.target
        names = list(self._numeric_predictors)
        if self._model.definition.supports(Capability.LOG_TARGET) and target in self._table.numeric_columns:
            names.insert(0, target)
        selected = list(self._model.terms.log)
        options = [name for name in names if name in selected or not is_date_column(self._table.frame[name])]
        binding = self._bind_keyword("log", selected)
        st.multiselect("Take the log of", options, format_func=self._format_column, placeholder="Nothing", **binding)

    def _show_degree_fields(self) -> None:
        degrees = self._model.to_keywords().get("degree", {})

        def select_columns(names: list[str]) -> None:
            self._apply_changes({"degree": {name: degrees.get(name, _DEFAULT_DEGREE) for name in names}})

        st.multiselect(
            "Add powers of",
            self._numeric_predictors,
            format_func=self._format_column,
            placeholder="Nothing",
            **bind_callback("powers", list(degrees), select_columns),
        )
        for index, (name, degree) in enumerate(degrees.items()):
            binding = self._bind_entry("degree", degrees, index, name, degree)
            st.number_input(escape_markdown(f"Highest power of {name}"), 1, MAX_DEGREE, **binding)

    def _show_interaction_field(self) -> None:
        selected = list(self._model.terms.interactions)
        pairs = itertools.combinations(self._predictors[:_MAX_INTERACTING_PREDICTORS], 2)
        # A selected interaction replaces the pair that has the same predictors in another order.
        options = list({frozenset(names): names for names in [*pairs, *selected]}.values())
        labels = {names: " × ".join(self._format_column(name, TICK_LENGTH) for name in names) for names in options}
        binding = self._bind_keyword("interactions", selected)
        st.multiselect("Interactions", options, format_func=labels.__getitem__, placeholder="None", **binding)

    def _show_baseline_fields(self) -> None:
        baselines = self._model.terms.baseline
        max_level_count = self._table.limits.terms + 1
        for index, name in enumerate(self._predictors):
            if name in self._numeric_predictors or name in self._analysis.identifier_predictors:
                continue
            levels = sorted(self._analysis.training_frame[name].dropna().unique().tolist(), key=str)[:max_level_count]
            selected = baselines.get(name, next(iter(levels), None))
            options = sort_levels(list(dict.fromkeys([*levels, selected])))
            binding = self._bind_entry("baseline", baselines, index, name, selected)
            st.selectbox(escape_markdown(f"Baseline of {name}"), options, **binding)
