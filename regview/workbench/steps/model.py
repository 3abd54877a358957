"""The Model step: the model's controls, equation, effects and tables."""

from functools import partial
from html import escape

import streamlit as st

from regcore import Fit
from regcore.formatting import format_count, format_list
from regcore.models.base import Capability
from regcore.project import Project, edits
from regview.widgets.controls import open_lazy_popover
from regview.widgets.messages import show_message, show_notes
from regview.widgets.page_layout import PageLayout
from regview.workbench import tables, views
from regview.workbench.descriptions import build_recommendations, summarize_checks
from regview.workbench.equations import format_equations
from regview.workbench.session import make_widget_key
from regview.workbench.steps import widgets
from regview.workbench.steps.formula_box import show_formula_box
from regview.workbench.steps.inference_line import show_inference_line
from regview.workbench.steps.model_form import ModelForm
from regview.workbench.variance_tables import build_variance_tables

# These notes explain the type of model, and go below the equation. The others concern the data, and go above the plots.
_EXPLANATORY_NOTE_KINDS = frozenset(
    {"no_inference", "positive_class", "log_target", "log1p", "date", "penalized", "smallest_penalty"}
)
_ACTIONABLE_NOTE_KINDS = frozenset({"identifier", "overdispersion", "separation"})  # Shown separately, with a button.


def show_step(layout: PageLayout, project: Project) -> None:
    """Render the Model step of `project` in `layout`."""
    analysis = project.analysis
    with layout.body, st.container(gap="xsmall"):
        show_formula_box(project)
    # Before the menus, because the browser redraws the page at each pause in the run.
    has_fit = widgets.precompute_fit(layout, analysis)
    form = ModelForm(project)
    with layout.toolbar.get_container():
        form.show_main_fields()
    if popover := open_lazy_popover("Options", layout.toolbar.get_container()):
        with popover:
            form.show_option_fields()
    if not has_fit:
        return
    with layout.body:
        show_inference_line(project)
        _show_warnings(project)
    predictor = widgets.select_effect_predictor(layout, project)
    widgets.show_selectable_view(layout, project, views.build_model_view(analysis, predictor))
    with layout.body:
        check_summary = widgets.create_row()
        st.subheader("Equation", anchor=False)
        for equation in format_equations(analysis.fit):
            show_message(equation)
        show_notes(note for note in analysis.fit.notes if note.kind in _EXPLANATORY_NOTE_KINDS)
        show_notes(analysis.omitted_column_notes)
        widgets.show_table(tables.build_coefficient_table(analysis))
        for table in build_variance_tables(analysis.fit):
            widgets.show_table(table)
        if interpretation := tables.build_interpretation_table(analysis):
            _show_definition_list(interpretation)
        _show_statistics(analysis.fit)
    with check_summary:  # Filled last, so that the browser draws everything else while the checks run.
        widgets.show_step_button(layout, "Check this model", "check", primary=True)
        with st.spinner("Checking the residuals"):
            sentence = summarize_checks(analysis)
        if sentence:
            show_message(sentence)


def _show_warnings(project: Project) -> None:
    analysis = project.analysis
    if analysis.identifier_predictors:
        _show_identifier_warning(project)
    hidden_kinds = _EXPLANATORY_NOTE_KINDS | _ACTIONABLE_NOTE_KINDS
    if analysis.has_automatic_inference:  # The inference line says the same.
        hidden_kinds |= {"clustered", "autocorrelation"}
    show_notes(note for note in analysis.fit.notes if note.kind not in hidden_kinds)
    for index, recommendation in enumerate(build_recommendations(analysis)):
        with widgets.create_row():
            show_message(recommendation.message, "note")
            widgets.show_remedy_buttons(project, f"recommendation{index}", recommendation.remedies)


def _show_identifier_warning(project: Project) -> None:
    model = project.analysis.model
    identifiers = project.analysis.identifier_predictors
    changes = {"predictors": [name for name in model.terms.predictors if name not in identifiers]}
    with widgets.create_row():
        names = format_list(identifiers)
        show_message(
            f"Different in every row, like an identifier, and so no use for predicting new rows: {names}.", "note"
        )
        remove_identifiers = partial(project.update_spec, edits.update_model, model, changes)
        st.button(f"Remove {format_count(len(identifiers), 'identifier')}", on_click=remove_identifiers)


def _show_definition_list(table: tables.DisplayTable) -> None:
    """Show a one-column `table` as HTML, because its sentences must wrap and a grid's cells do not."""
    st.subheader(table.title, anchor=False)
    show_message(table.caption, "quiet")
    entries = (f"<div><dt>{escape(term)}</dt><dd>{escape(text)}</dd></div>" for term, text in table.frame.itertuples())
    st.html(f'<dl class="glossary">{"".join(entries)}</dl>')


def _show_statistics(fit: Fit) -> None:
    has_anova = fit.definition.supports(Capability.RESIDUAL_DIAGNOSTICS)
    title = "Fit statistics and ANOVA" if has_anova else "Fit statistics"
    expander = st.expander(title, key=make_widget_key("statistics"), on_change="rerun")
    if not expander.open:
        return
    with expander, st.container(horizontal=True, gap="large"):
        for table in tables.build_statistics_tables(fit):
            with st.container(width="content"):
                widgets.show_table(table)
