"""Analyze your data: seven steps from a spreadsheet to a report."""

from functools import partial

from regview.state.entry_transfer import EntryTransfer
from regview.widgets import navigation
from regview.widgets.page_layout import PageLayout
from regview.workbench import jobs
from regview.workbench.shared_table import publish_upload
from regview.workbench.steps import (
    autosave,
    check,
    compare,
    data,
    data_import,
    downloads,
    inference,
    model,
    predict,
    project_controls,
    status,
    target_question,
)

VIEWS = {
    "data": "Data",
    "model": "Model",
    "check": "Check",
    "tests": "Tests",
    "compare": "Compare",
    "predict": "Predict",
    "take": "Take away",
}
_STEPS = frozendict(
    data=data, model=model, check=check, tests=inference, compare=compare, predict=predict, take=downloads
)


def render() -> None:
    """Render the selected step of the visitor's project, or the start page if there is none."""
    with PageLayout("analyze") as layout:
        view = layout.select_view(VIEWS)
        project = data_import.open_project(layout)
        jobs.cancel_stale_jobs(project)
        if project is None:
            return
        layout.on_reset = partial(data_import.reset_project, layout, project)
        project_controls.show_project_actions(layout, project)
        project_controls.show_file_notices(layout, project)
        autosave.show_save_failure(layout, project)
        table = project.table
        # A table that cannot be analyzed needs these controls on every step, since only they can correct it.
        if view == "data" or table is None or not table.models_by_target:
            data_import.show_data_selector(layout, project)
            data.show_reading_controls(layout, project)
        if table is None:
            return
        if not table.models_by_target:
            data.show_preview(layout, table)
        status.show_reading_notice(layout, project, is_data_step=view == "data")
        status.show_row_notice(layout, project)
        if target_question.needs_target(project):
            target_question.show_target_question(layout, project)
        else:
            _STEPS[view].show_step(layout, project)


def restore_entry(transfer: EntryTransfer) -> None:
    """Reopen the upload in `transfer`, which the browser has stored. Any page may be open."""
    publish_upload(autosave.restore_upload(transfer))


if __name__ == "__main__":
    navigation.render_app()
