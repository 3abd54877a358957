"""The toolbar of the Tests step: the method, and only that method's inputs."""

from functools import partial
from typing import Any

import streamlit as st

from regcore.project import Project, edits
from regcore.project.inference_choices import RESAMPLING_METHODS, InferenceChoices
from regcore.project.spec import MAX_SPLIT_SEED, RESAMPLE_COUNTS, InferenceMethod
from regview.widgets.controls import open_lazy_popover
from regview.workbench.column_labels import abbreviate_column
from regview.workbench.session import bind_field
from regview.workbench.steps import widgets

ADJUSTMENT_LABELS = frozendict(tukey="Tukey", holm="Holm", none="none")

_METHOD_LABELS = frozendict(
    {
        InferenceMethod.ANOVA: "ANOVA",
        InferenceMethod.JOINT: "several terms jointly",
        InferenceMethod.HYPOTHESIS: "a typed hypothesis",
        InferenceMethod.MEANS: "marginal means and pairs",
        InferenceMethod.EFFECTS: "average marginal effects",
        InferenceMethod.SLOPES: "simple slopes",
        InferenceMethod.BOOTSTRAP: "bootstrap",
        InferenceMethod.PERMUTATION: "permutation",
    }
)
_ANOVA_LABELS = frozendict({1: "I, in order", 2: "II", 3: "III"})
_FIELD_WIDTH = 340


def show_inference_form(project: Project, choices: InferenceChoices) -> None:
    """Show the controls that edit the `InferenceSpec` of `project`, with the options in `choices`."""
    spec = choices.resolved
    table = project.analysis.table

    def bind_choice(field: str) -> dict[str, Any]:
        value = getattr(spec, field)
        value = list(value) if isinstance(value, tuple) else value
        return bind_field(project, f"inference.{field}", value, edits.update_inference, field)

    field_options: dict[str, Any] = {"label_visibility": "collapsed", "width": _FIELD_WIDTH}
    widgets.show_menu("Test", choices.methods, _METHOD_LABELS.__getitem__, **bind_choice("method"))
    match spec.method:
        case InferenceMethod.ANOVA:
            widgets.show_menu("Type", list(_ANOVA_LABELS), _ANOVA_LABELS.__getitem__, **bind_choice("anova_type"))
        case InferenceMethod.JOINT:
            st.multiselect(
                "Terms", list(choices.sources), placeholder="Terms", **field_options, **bind_choice("joint_terms")
            )
        case InferenceMethod.HYPOTHESIS:
            st.text_input("Hypothesis", placeholder="Hypothesis", **field_options, **bind_choice("hypothesis"))
        case InferenceMethod.MEANS:
            if len(choices.factors) > 1:
                format_column = partial(abbreviate_column, table)
                st.multiselect(
                    "Means by", choices.factors, format_func=format_column, **field_options, **bind_choice("factors")
                )
            widgets.show_menu(
                "Adjustment", list(ADJUSTMENT_LABELS), ADJUSTMENT_LABELS.__getitem__, **bind_choice("adjustment")
            )
        case InferenceMethod.SLOPES:
            widgets.show_column_menu("Slope of", table, list(choices.moderators), **bind_choice("slope_predictor"))
            moderators = choices.moderators[spec.slope_predictor or ""]
            widgets.show_column_menu("At values of", table, moderators, **bind_choice("moderator"))
        case InferenceMethod.PERMUTATION:
            widgets.show_menu("Term", list(choices.sources), str, **bind_choice("permuted_term"))
    if spec.method in RESAMPLING_METHODS:
        counts = sorted({*RESAMPLE_COUNTS, spec.resample_count})
        widgets.show_menu("Resamples", counts, "{:,}".format, **bind_choice("resample_count"))
        if popover := open_lazy_popover("Options"):
            popover.number_input("Seed", 0, MAX_SPLIT_SEED, **bind_choice("seed"))
