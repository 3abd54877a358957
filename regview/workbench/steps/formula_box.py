"""The formula of the current model, as a text box that follows the menus."""

from dataclasses import dataclass
from functools import partial
from html import escape

import streamlit as st

from regcore import DataError, ExpressionError
from regcore.models.base import Structure
from regcore.project import Analysis, AnalysisSpec, Project
from regcore.project.formula_edit import apply_formula, format_full_formula
from regview.formatting import escape_markdown
from regview.widgets.messages import show_message
from regview.workbench import jobs
from regview.workbench.session import bind_callback, make_widget_key
from regview.workbench.steps import widgets

_DRAFT_KEY = make_widget_key("formula_draft")
_CONTEXT_LENGTH = 40  # The characters shown on each side of a mistake.
_HELP = """Press Enter to fit. Put a name with spaces in backticks.

| Write | For |
|---|---|
| `y ~ a + b`, `y ~ . - a` | These columns, or all but some |
| `a * b`, `a:b` | An interaction, with or without its parts |
| `log(a)`, `poly(a, 2)`, `ns(a, df = 4)`, `I(a / b)` | Logs, powers, splines and arithmetic |
| `factor(a)` | A number as categories |
| `(1 + a \\| group)` | A random intercept and slope |
"""


@dataclass(frozen=True)
class _Draft:
    """The `text` that was refused with `message` while the analysis was `spec`.

    `start` and `stop` delimit the mistake, if it has a position, and `suggestion` could replace it.
    """

    spec: AnalysisSpec
    text: str
    message: str
    start: int | None = None
    stop: int = 0
    suggestion: str | None = None


def show_formula_box(project: Project) -> None:
    """Show the formula of `project` if its model has terms, or else a refused edit of it with the mistake marked."""
    analysis = project.analysis
    if analysis.model.definition.structure is not Structure.LINEAR:
        return
    draft: _Draft | None = st.session_state.get(_DRAFT_KEY)
    if draft and draft.spec != project.spec:
        del st.session_state[_DRAFT_KEY]
        draft = None
    text = draft.text if draft else format_full_formula(analysis.model, analysis.table)
    with widgets.create_row():
        st.markdown("Formula:", width="content", help=_HELP)
        binding = bind_callback("formula", text, partial(_submit_formula, project))
        st.text_input("Formula", label_visibility="collapsed", autocomplete="off", **binding)
    if draft:
        _show_mistake(project, draft)


def _submit_formula(project: Project, text: str) -> None:
    """Apply `text` to `project`, or store it as a draft if it is invalid. Empty text restores the current formula."""
    st.session_state.pop(_DRAFT_KEY, None)
    if not text.strip():
        return
    table = project.analysis.table
    try:
        spec = apply_formula(project.spec, table, text)
        candidate = Analysis.from_spec(spec, table)
        is_short = candidate.estimate_fit_cost().seconds < jobs.MAX_INLINE_SECONDS
        fit = candidate.fit if is_short else None
    except ExpressionError as error:
        stop = error.position + error.length
        st.session_state[_DRAFT_KEY] = _Draft(project.spec, text, str(error), error.position, stop, error.suggestion)
    except DataError as error:
        st.session_state[_DRAFT_KEY] = _Draft(project.spec, text, str(error))
    else:
        project.update_spec(lambda _: spec)
        if fit is not None:
            project.analysis.record_fit(fit)


def _show_mistake(project: Project, draft: _Draft) -> None:
    show_message(f"{draft.message} The model has not changed.", "warning")
    if draft.start is None:
        return
    before = draft.text[: draft.start]
    after = draft.text[draft.stop :]
    mistake = draft.text[draft.start : draft.stop] or "…"
    excerpt = f"{escape(before[-_CONTEXT_LENGTH:])}<mark>{escape(mistake)}</mark>{escape(after[:_CONTEXT_LENGTH])}"
    with widgets.create_row():
        st.html(f'<p class="message"><code>{excerpt}</code></p>', width="content")
        if draft.suggestion is not None:
            accept_suggestion = partial(_submit_formula, project, before + draft.suggestion + after)
            st.button(escape_markdown(f"Use {draft.suggestion}"), on_click=accept_suggestion)
