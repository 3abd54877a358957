"""The Predict step: typed values, rows with a blank target, or a second file."""

from datetime import date, datetime
from functools import partial
from typing import Any

import streamlit as st

from regcore.analysis.effects import list_input_variables
from regcore.analysis.level_order import rank_levels
from regcore.design import CategoricalVariable
from regcore.formatting import format_count
from regcore.project import PredictionInput, PredictionResult, Project, edits
from regcore.project.prediction import has_time_of_day, resolve_input, resolve_typed_row
from regview.formatting import escape_markdown
from regview.widgets.controls import open_lazy_popover
from regview.widgets.messages import show_message
from regview.widgets.page_layout import PageLayout
from regview.workbench import tables, views
from regview.workbench.column_labels import format_column_title
from regview.workbench.link import INTERVAL_LEVELS
from regview.workbench.session import bind_edit, bind_field
from regview.workbench.steps import widgets
from regview.workbench.steps.data_import import show_uploader
from regview.workbench.steps.downloads import show_prediction_download
from regview.workbench.steps.number_box import show_number_box
from regview.workbench.steps.reading_form import ReadingForm

_INPUT_LABELS = frozendict(
    {
        PredictionInput.TYPED_VALUES: "Typed values",
        PredictionInput.BLANK_TARGETS: "Blank targets",
        PredictionInput.FILE: "A second file",
    }
)
_FLAG_DESCRIPTIONS = frozendict(
    extrapolated="beyond the data that the model learned from, where nothing shows that it still holds",
    unseen_category="in a category that the model never saw, for which it has no prediction",
)
_MAX_TABLE_ROWS = 200
_MAX_UNSCROLLED_FIELDS = 14  # More fields would push the prediction out of view.
_SCROLL_BOX_HEIGHT = 144  # This cuts through the second row of fields, which shows that the box scrolls.
_FIELD_WIDTH = 165
_DATETIME_FIELD_WIDTH = 215


def show_step(layout: PageLayout, project: Project) -> None:
    """Render the Predict step of `project` in `layout`."""
    prediction_input = resolve_input(project.spec.prediction, project.analysis)
    with layout.toolbar.get_container():
        st.segmented_control(
            "Predict for",
            list(PredictionInput),
            format_func=_INPUT_LABELS.__getitem__,
            required=True,
            label_visibility="collapsed",
            **bind_field(project, "source", prediction_input, edits.update_prediction, "input"),
        )
        binding = bind_field(project, "level", project.spec.prediction.level, edits.update_prediction, "level")
        widgets.show_menu("Intervals", INTERVAL_LEVELS, "{:.0%}".format, **binding)
    if not widgets.precompute_fit(layout, project.analysis):
        return
    with layout.body:
        if prediction_input is PredictionInput.TYPED_VALUES:
            _show_value_fields(project)
        elif prediction_input is PredictionInput.FILE:
            _show_file_controls(layout, project)
        result = project.build_prediction()
        if result is None:
            return
        _show_flag_warnings(result)
    if prediction_input is PredictionInput.TYPED_VALUES:
        predictor = widgets.select_effect_predictor(layout, project)
        layout.show_live_view(partial(views.build_prediction_view, result, predictor))
        return
    with layout.body:
        widgets.show_table(tables.build_prediction_table(result, _MAX_TABLE_ROWS), visible_rows=12)
        show_prediction_download(result)


def _show_value_fields(project: Project) -> None:
    row = resolve_typed_row(project.spec.prediction, project.analysis)
    height: Any = _SCROLL_BOX_HEIGHT if len(row) > _MAX_UNSCROLLED_FIELDS else "content"
    with st.container(horizontal=True, vertical_alignment="bottom", height=height):
        for index, name in enumerate(dict.fromkeys([*project.analysis.fitted_predictors, *row])):
            _show_value_field(project, index, name, row[name])


def _show_value_field(project: Project, index: int, name: str, value: Any) -> None:
    def bind_value(field_type: str, displayed: Any) -> dict[str, Any]:
        key = f"typed.{field_type}.{index}"
        return bind_edit(project, key, displayed, lambda spec, typed: edits.set_typed_value(spec, name, typed))

    variable, _ = list_input_variables(project.analysis.fit)[name]
    title = format_column_title(project.analysis.table, name)
    label = escape_markdown(title)
    if isinstance(variable, CategoricalVariable):
        ranks = dict(zip(variable.levels, rank_levels(variable), strict=True))
        levels = list(dict.fromkeys(map(str, [*sorted(ranks, key=ranks.__getitem__), value])))
        st.selectbox(label, levels, accept_new_options=True, width=_FIELD_WIDTH, **bind_value("level", str(value)))
    elif variable.is_date and has_time_of_day(variable):
        st.datetime_input(
            label,
            min_value=datetime.min,
            max_value=datetime.max,
            step=60,
            width=_DATETIME_FIELD_WIDTH,
            **bind_value("time", value.tz_localize(None).to_pydatetime()),
        )
    elif variable.is_date:
        binding = bind_value("date", value.date())
        st.date_input(label, min_value=date.min, max_value=date.max, width=_FIELD_WIDTH, **binding)
    else:
        show_number_box(
            title,
            f"typed.number.{index}",
            value,
            lambda number: project.update_spec(edits.set_typed_value, name, number),  # None restores the typical value.
            decimal_mark=project.analysis.table.decimal_mark,
            width=_FIELD_WIDTH,
        )


def _show_file_controls(layout: PageLayout, project: Project) -> None:
    file = project.prediction_file
    if file is None:
        show_uploader("Upload rows to predict, with the same column names", project.attach_prediction_file, width=640)
        return
    form = ReadingForm(file, "second", lambda overrides: project.update_spec(edits.set_prediction_overrides, overrides))
    with layout.toolbar.get_container():
        if popover := open_lazy_popover("Reading"):
            with popover:
                form.show_fields()
        st.button("Use another file", on_click=partial(project.update_spec, edits.update_prediction, file=None))
    for index, message in enumerate(form.messages):
        form.show_reader_message(index, message)


def _show_flag_warnings(result: PredictionResult) -> None:
    row_count = len(result.predictions)
    for flag, description in _FLAG_DESCRIPTIONS.items():
        if flagged_count := int(result.predictions[flag].sum()):
            subject = (
                "These values are" if row_count == 1 else f"{format_count(flagged_count, 'row')} of {row_count:,}:"
            )
            show_message(f"{subject} {description}.", "warning")
    model_frame = result.analysis.fit.model_frame
    if model_frame.target_inverse:
        scale = "the logarithm" if model_frame.log_target else model_frame.target
        show_message(f"Predictions are carried back from {scale} to {result.analysis.target} itself.", "quiet")
