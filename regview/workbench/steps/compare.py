"""The Compare step: cross-validation of several models on identical folds, and a sealed test set."""

from functools import partial
from typing import Any

import streamlit as st

from regcore import DataError
from regcore.design.variables import is_date_column
from regcore.models.registry import get_definition
from regcore.project import Analysis, AnalysisSpec, ComparisonResult, Project, edits
from regcore.project.evaluation import list_alternative_models
from regcore.project.spec import MAX_FOLD_COUNT, MAX_SPLIT_SEED, MIN_FOLD_COUNT, TEST_FRACTION
from regview.formatting import escape_markdown
from regview.widgets.controls import open_lazy_popover
from regview.widgets.messages import show_message, show_notes
from regview.widgets.page_layout import PageLayout
from regview.workbench import tables, views
from regview.workbench.column_labels import abbreviate_column, quote_column
from regview.workbench.descriptions import describe_model
from regview.workbench.jobs import Start, cancel_job, run_job
from regview.workbench.session import bind_edit, bind_field, make_widget_key
from regview.workbench.steps import widgets
from regview.workbench.steps.model_pairs import show_pair_comparison

_SHUFFLED = "shuffled"
_SPLIT_LABELS = frozendict({_SHUFFLED: "shuffled", "group": "by group", "time": "in time order"})


def show_step(layout: PageLayout, project: Project) -> None:
    """Render the Compare step of `project` in `layout`."""
    analysis = project.analysis
    with layout.toolbar.get_container():
        _show_model_controls(project)
        _show_split_controls(project)
    with layout.body:
        _show_split_reason(project)
        with st.container():
            try:
                _ensure_cross_validation(project)
            except DataError as error:  # The page continues, because the controls below may resolve the error.
                show_message(str(error), "warning")
    validation = project.validation_result
    test = project.test_result
    if validation:
        layout.show_live_view(lambda: views.build_comparison_view(analysis, validation, test))
    with layout.body:
        if validation:
            _show_scores(validation, show_title=True)
        _show_kept_models(project)
        _show_test_set(project, test)


def _ensure_cross_validation(project: Project) -> None:
    """Run the cross-validation if it is stale: at once if it is short, and otherwise on a click."""
    if project.validation_result:
        cancel_job("validation")  # An undo can return to the models of the stored result.
        return
    analysis = project.analysis
    spec = project.comparison_spec
    comparison = run_job(
        "validation",
        spec.build_validation_task(analysis),
        analysis=analysis,
        inputs=spec,
        cost=spec.estimate_cost(analysis, spec.split.fold_count),
        progress_label="Fitting the models",
        button_label=f"Run the comparison ({spec.fit_count} fits)",
    )
    if comparison:
        project.record_validation_result(spec, comparison)


def _offer_test_scores(project: Project) -> None:
    analysis = project.analysis
    spec = project.comparison_spec
    comparison = run_job(
        "test",
        spec.build_test_task(analysis),
        analysis=analysis,
        inputs=spec,
        cost=spec.estimate_cost(analysis, split_count=1),
        progress_label="Fitting the models",
        button_label="Open the test set again" if project.spec.test_open_count else "Open the test set",
        start=Start.ON_CLICK,
    )
    if comparison:
        project.record_test_result(spec, comparison)
        st.rerun()


def _show_scores(result: ComparisonResult, *, show_title: bool) -> None:
    widgets.show_table(tables.build_score_table(result), show_title=show_title)
    show_notes(result.comparison.notes)


def _show_model_controls(project: Project) -> None:
    analysis = project.analysis
    st.button(
        "Keep the current model",
        help="Keep it, change the model, and come back to compare the two.",
        disabled=not edits.can_keep_model(project.spec, analysis.model),
        on_click=partial(project.update_spec, edits.keep_model, analysis.model),
    )
    options = [name for name in analysis.table.models_by_target[analysis.target] if name != analysis.model.model]
    if not options:
        return
    selected = list_alternative_models(project.spec, analysis)
    st.markdown("Also try:", width="content")
    st.multiselect(
        "Also try",
        options,
        format_func=lambda name: get_definition(name).title,
        placeholder="Other kinds of model",
        label_visibility="collapsed",
        width=320,
        wrap=False,
        **bind_edit(project, "alternatives", selected, edits.set_alternative_models),
    )


def _show_split_controls(project: Project) -> None:
    split = project.analysis.resolve_split(project.spec.split)
    table = project.analysis.table
    columns_by_kind = _list_split_columns(project.analysis)
    kind = next(iter(split.grouping_keywords), _SHUFFLED)

    def set_split_kind(spec: AnalysisSpec, new_kind: str) -> AnalysisSpec:
        changes: dict[str, Any] = dict.fromkeys(columns_by_kind)
        if new_kind == _SHUFFLED:
            changes["time"] = False
        else:
            changes[new_kind] = columns_by_kind[new_kind][0]
        return edits.update_split(spec, **changes)

    def bind_split_field(field: str) -> dict[str, Any]:
        return bind_field(project, f"split.{field}", getattr(split, field), edits.update_split, field)

    kinds = [_SHUFFLED, *(name for name, columns in columns_by_kind.items() if columns)]
    binding = bind_edit(project, "split", kind, set_split_kind)
    widgets.show_menu("Folds", kinds, _SPLIT_LABELS.__getitem__, disabled=split.is_sealed, **binding)
    if kind != _SHUFFLED:
        options = list(dict.fromkeys([*columns_by_kind[kind], getattr(split, kind)]))
        labels = {name: "row order" if name is True else abbreviate_column(table, name) for name in options}
        widgets.show_menu("By", options, labels.__getitem__, disabled=split.is_sealed, **bind_split_field(kind))
    if popover := open_lazy_popover("Options"):
        popover.number_input("Number of folds", MIN_FOLD_COUNT, MAX_FOLD_COUNT, **bind_split_field("fold_count"))
        popover.number_input("Seed", 0, MAX_SPLIT_SEED, disabled=split.is_sealed, **bind_split_field("seed"))


def _list_split_columns(analysis: Analysis) -> dict[str, list[Any]]:
    """Return the possible values of `group` and of `time`, the most plausible first."""
    table = analysis.table
    names = [name for name in table.frame if name != analysis.target]
    dates = [name for name in names if is_date_column(table.frame[name])]
    numbers = [name for name in names if name in table.numeric_columns and name not in dates]
    return {
        "group": sorted(names, key=lambda name: (name not in table.cluster_columns, name in table.numeric_columns)),
        "time": [*dates, True, *numbers],
    }


def _show_split_reason(project: Project) -> None:
    """Say why the folds are not shuffled by default, or offer such folds if shuffling would leak into training."""
    split = project.spec.split
    if split.grouping_keywords:
        return
    table = project.analysis.table
    choice = table.get_default_inference(project.analysis.target)
    cluster = choice.group or next((name for name in table.cluster_columns if name != project.analysis.target), None)
    time = choice.time or table.time_column
    if cluster and not choice.time:
        goal = f"a new {quote_column(table, cluster)}"
        label = f"Keep each {abbreviate_column(table, cluster)} together"
        changes = {"group": cluster, "time": None}
    elif time:
        goal = "the future"
        label = "Fold in time order"
        changes = {"time": time}
    else:
        return
    if project.analysis.resolve_split(split).grouping_keywords:
        show_message(f"These rows are not independent, so the folds test how well a model predicts {goal}.", "quiet")
        return
    with widgets.create_row():
        show_message(f"Shuffled folds can flatter a model that is meant to predict {goal}.", "note")
        update_split = partial(project.update_spec, edits.update_split, **changes)
        st.button(escape_markdown(label), on_click=update_split, disabled=split.is_sealed)


def _show_kept_models(project: Project) -> None:
    analysis = project.analysis
    if project.spec.kept_models:
        st.subheader("Kept models", anchor=False)
    for index, model in enumerate(project.spec.kept_models):
        with widgets.create_row():
            show_message(f"Kept {index + 1}. {describe_model(model, analysis.table)}.")
            st.button(
                "Make current",
                make_widget_key(f"make_current.{index}"),
                on_click=partial(project.update_spec, edits.set_current_model, model),
                disabled=model == analysis.model,
            )
            remove_model = partial(project.update_spec, edits.remove_kept_model, model)
            st.button("Remove", make_widget_key(f"remove_kept.{index}"), on_click=remove_model)
        show_pair_comparison(analysis, model, f"Kept {index + 1}")


def _show_test_set(project: Project, result: ComparisonResult | None) -> None:
    is_sealed = project.spec.split.is_sealed
    st.subheader("A final test", anchor=False)
    show_message(
        "The winner of a comparison is partly lucky, so its score flatters it. Seal some rows before you choose, "
        "and open them once at the end. They are split off as the folds are, and no other step sees them.",
        "quiet",
    )
    with widgets.create_row():
        binding = bind_edit(
            project,
            "seal",
            is_sealed,
            partial(edits.set_sealed, split=project.analysis.resolve_split(project.spec.split)),
        )
        st.toggle(f"Seal {TEST_FRACTION:.0%} of the rows", **binding)
        if is_sealed and not project.is_test_result_current:
            _offer_test_scores(project)
    if result:
        _show_scores(result, show_title=False)
