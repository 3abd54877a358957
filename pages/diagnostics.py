"""Residual diagnostics: inject a fault, find it in the residuals, and apply a remedy."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from regcore.diagnostics.faults import generate_clean_data
from regcore.formatting import format_count
from regview.lessons.context import LessonContext
from regview.lessons.diagnostics import alarm_rates, explanations, lineup, quartet, remedies, residual_plots
from regview.lessons.diagnostics.remedy_kinds import (
    REMEDY_BUTTON_LABELS,
    REMEDY_LABELS,
    RemedyKind,
    list_remedies,
    suggest_remedies,
)
from regview.lessons.diagnostics.view_model import DiagnosticsViewModel, list_group_columns
from regview.live.frame import FrameFunction
from regview.state.control_group import MAX_SEED
from regview.state.controls import RowSet, Slider, make_steps
lazy from regview.widgets.navigation import render_app

DATASET_NAMES = ["auto", "wages", "penguins", "engel", "stars", "longley"]
STRENGTH_LABELS = {"0.2": "Faint faults", "0.6": "Clear faults", "1": "Blatant faults"}
QUARTET_LABELS = {"data": "Data", "residuals": "Residuals", "lines": "Lines only"}


def define_view(lesson: LessonContext, view: str) -> None:
    match view:
        case "fit" | "plots":
            define_residual_plots(lesson, view)
        case "remedy":
            define_remedy(lesson)
        case "lineup":
            define_lineup(lesson)
        case "quartet":
            define_quartet(lesson)
        case "alarms":
            define_alarm_rates(lesson)


def warm_up() -> None:
    """Fill the shared cache of alarm rates, which takes hundreds of fits."""
    for strength in STRENGTH_LABELS:
        alarm_rates.build_alarm_rates_view(float(strength), seed=0)


def define_residual_plots(lesson: LessonContext, view: str) -> None:
    model = select_model(lesson)
    strength = add_strength_slider(lesson, model, 0.05)
    selection = lesson.add_row_set("selected")
    excludable_rows = (selection.value & set(model.sample.row_ids.tolist())) - model.excluded_rows
    if excludable_rows:
        exclude_rows = partial(lesson.add_row_set("excluded").set_rows, model.excluded_rows | excludable_rows)
        lesson.toolbar.add_button(f"Exclude {format_count(len(excludable_rows), 'row')}", exclude_rows)
    add_restore_button(lesson, model)
    if not excludable_rows and not model.excluded_rows:
        for remedy in suggest_remedies(model, get_strength(strength)):
            open_remedy = partial(lesson.settings.values.update, view="remedy", remedy=remedy.value)
            lesson.toolbar.add_button(REMEDY_BUTTON_LABELS[remedy], open_remedy)
    build_view = residual_plots.build_fit_view if view == "fit" else residual_plots.build_plots_view
    show_strength_view(lesson, partial(build_view, model), strength, selection)
    render_math = explanations.render_checks_math if view == "fit" else explanations.render_influence_math
    lesson.show_explanation(render_math, explanations.render_checks_script, model, get_strength(strength))


def define_remedy(lesson: LessonContext) -> None:
    model = select_model(lesson)
    strength = add_strength_slider(lesson, model, 0.1)
    labels = {kind.value: REMEDY_LABELS[kind] for kind in list_remedies(model)}
    remedy = RemedyKind(lesson.toolbar.add_choice("remedy", "Remedy", labels, "square"))
    add_restore_button(lesson, model)
    selection = lesson.add_row_set("selected")
    show_strength_view(lesson, partial(remedies.build_remedy_view, model, remedy), strength, selection)
    lesson.show_explanation(
        explanations.render_remedy_math, explanations.render_remedy_script, model, get_strength(strength), remedy
    )


def define_lineup(lesson: LessonContext) -> None:
    model = select_model(lesson)
    settings = lesson.settings
    settings.data_bound_names.add("pick")
    seed = lesson.options.add_seed_input(0, "deal", "Seed for the lineup")
    panel_labels = {str(panel): f"panel {panel}" for panel in range(1, lineup.PANEL_COUNT + 1)}
    lesson.toolbar.add_menu("pick", "Your pick", {"0": "not yet"} | panel_labels)
    # Generated data are redrawn for each lineup, because the learner would recognize the previous real panel.
    model = replace(model, seed=model.seed + seed)
    lesson.toolbar.add_button("New lineup", partial(settings.values.update, deal=str((seed + 1) % MAX_SEED), pick="0"))
    add_restore_button(lesson, model)
    strength = lesson.add_slider("faint", "Strength", make_steps(0, 1, 0.05), 0.2) if model.fault else None
    lesson.show_live_view(
        lambda: lineup.build_lineup_frame(model, get_strength(strength), seed, settings.read_value("pick", int, 0)),
        sliders=[strength] if strength else [],
        drag_handlers={"pick": lambda _, x, y: settings.write_value("pick", str(lineup.locate_panel(x, y)))},
    )
    lesson.show_explanation(
        explanations.render_lineup_math, lambda: explanations.render_lineup_script(model, get_strength(strength), seed)
    )


def define_quartet(lesson: LessonContext) -> None:
    model = DiagnosticsViewModel(lesson.load_dataset("anscombe"))
    display = quartet.QuartetDisplay(lesson.toolbar.add_choice("show", "Show", QUARTET_LABELS))
    lesson.show_live_view(lambda: quartet.build_quartet_frame(model, display))
    lesson.show_explanation(explanations.render_quartet_math, explanations.render_quartet_script, model.sample)


def define_alarm_rates(lesson: LessonContext) -> None:
    strength = float(lesson.toolbar.add_choice("level", "Strength", STRENGTH_LABELS, "0.6"))
    seed = lesson.options.add_seed_input(0, "first")
    max_count = alarm_rates.MAX_RUN_COUNT
    run_count = lesson.add_slider(
        "runs", "Data sets", make_steps(1, max_count, 1), max_count, unit="each", discrete=True
    )
    lesson.show_live_view(lambda: alarm_rates.build_alarm_rates_view(strength, seed), primary_slider=run_count)
    lesson.show_credit(f"Generated as on the first tab, at Strength {strength:g}, with seeds from {seed} up.")
    lesson.show_explanation(
        explanations.render_alarms_math, lambda: explanations.render_alarms_script(strength, int(run_count.value), seed)
    )


def select_model(lesson: LessonContext) -> DiagnosticsViewModel:
    """Declare the data selector of `lesson`, and the controls that apply to the selected data."""
    sample = lesson.select_data({"faults": generate_clean_data}, DATASET_NAMES)
    excluded_rows = lesson.add_row_set("excluded").value & set(sample.row_ids.tolist())
    if sample.key == "faults":
        fault = lesson.toolbar.add_choice("fault", "Fault", alarm_rates.FAULT_LABELS)
        seed = lesson.settings.read_value("seed", int, 0)
        return DiagnosticsViewModel(sample, fault, seed, "group", is_time_ordered=True, excluded_rows=excluded_rows)
    lesson.settings.data_bound_names |= {"group", "ordered"}
    group_columns = list_group_columns(sample)
    group = None
    if group_columns:
        group = group_columns.get(lesson.options.add_menu("group", "Group to check", group_columns | {"0": "No group"}))
    is_time_ordered = lesson.options.add_toggle("ordered", "Rows are in time order", sample.key == "longley")
    return DiagnosticsViewModel(sample, group=group, is_time_ordered=is_time_ordered, excluded_rows=excluded_rows)


def add_strength_slider(lesson: LessonContext, model: DiagnosticsViewModel, step: float) -> Slider | None:
    """Declare a slider from 0 to 1 by `step` in `lesson`, unless `model` has no injected fault."""
    if not model.fault:
        return None
    return lesson.add_slider("strength", "Strength", make_steps(0, 1, step), 0.5, marks={0: "no fault"})


def get_strength(slider: Slider | None) -> float:
    return slider.value if slider else 0.0


def add_restore_button(lesson: LessonContext, model: DiagnosticsViewModel) -> None:
    if model.excluded_rows:
        restore_rows = partial(lesson.add_row_set("excluded").set_rows, [])
        lesson.toolbar.add_button(f"Restore {format_count(len(model.excluded_rows), 'row')}", restore_rows)


def show_strength_view(
    lesson: LessonContext, build_view: Callable[[], FrameFunction], strength: Slider | None, selection: RowSet
) -> None:
    """Show `build_view` in `lesson` with the row `selection`. Without a `strength` slider, show only its frame at 0."""
    if strength:
        lesson.show_live_view(build_view, primary_slider=strength, selection=selection)
    else:
        lesson.show_live_view(lambda: build_view()(0), selection=selection)


if __name__ == "__main__":
    render_app()
