"""The line that says which standard errors were chosen and why, with the button that overrides the choice."""

from functools import partial

import streamlit as st

from regcore.analysis.default_inference import INFERENCE_KEYWORDS
from regcore.project import Project, edits
from regview.widgets.messages import show_message
from regview.workbench.session import make_widget_key
from regview.workbench.steps import widgets


def show_inference_line(project: Project) -> None:
    """Show the automatic choice for the model of `project`, or whether the user's own agrees with it."""
    analysis = project.analysis
    model = analysis.model
    choice = analysis.inference
    if not choice.message:
        return
    if analysis.has_automatic_inference and not choice.keywords:
        show_message(choice.message, "quiet")
        return
    with widgets.create_row():
        if analysis.has_automatic_inference:
            show_message(choice.message, "note")
            use_classical = partial(project.update_spec, edits.update_model, model, {"covariance": "classical"})
            st.button("Use classical errors", make_widget_key("inference.classical"), on_click=use_classical)
        else:
            matches = dict(choice.keywords) == {
                name: model.parameters[name] for name in INFERENCE_KEYWORDS & model.parameters.keys()
            }
            verdict = "The residuals suggest the same." if matches else "The residuals suggest others."
            show_message(f"You chose these standard errors. {verdict}", "quiet")
            use_automatic = partial(project.update_spec, edits.reset_inference, model)
            st.button("Choose from the data", make_widget_key("inference.automatic"), on_click=use_automatic)
