"""The question that precedes the first model of an upload whose target is not evident."""

from functools import partial

import streamlit as st

from regcore.project import Project, edits
from regcore.project.choices import ModelChoices
from regview.formatting import escape_markdown
from regview.widgets.messages import show_message
from regview.widgets.page_layout import PageLayout
from regview.workbench import tables
from regview.workbench.column_labels import abbreviate_column
from regview.workbench.session import bind_edit
from regview.workbench.steps import widgets

_QUESTION = "Which column do you want to predict?"
_MAX_BUTTON_COUNT = 16  # More columns are easier to search in a menu.


def needs_target(project: Project) -> bool:
    """Return whether `project` has no model choices yet, and a table with no evident target."""
    return project.spec.current_model == ModelChoices() and not project.analysis.table.is_target_evident


def show_target_question(layout: PageLayout, project: Project) -> None:
    """Ask in `layout` for the target of `project`, above the first rows of its table."""
    analysis = project.analysis
    table = analysis.table
    names = list(table.models_by_target)
    format_name = partial(abbreviate_column, table)
    binding = bind_edit(
        project, "first_target", None, lambda spec, name: edits.replace_target(spec, analysis.model, name)
    )
    with layout.body:
        st.subheader(_QUESTION, anchor=False)
        if len(names) <= _MAX_BUTTON_COUNT:
            labels = {name: escape_markdown(format_name(name)) for name in names}
            st.pills(_QUESTION, names, format_func=labels.__getitem__, label_visibility="collapsed", **binding)
        else:
            st.selectbox(_QUESTION, names, None, format_name, label_visibility="collapsed", width=420, **binding)
        show_message("That column is the target. The others become its predictors, and you can change both.", "quiet")
        widgets.show_table(tables.build_row_table("First rows", analysis.training_frame.head(50)), visible_rows=8)
