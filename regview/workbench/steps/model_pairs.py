"""The part of the Compare step that tests the current model against each kept one."""

from functools import partial

import streamlit as st

from regcore import DataError
from regcore.formatting import format_count
from regcore.models.spec import ModelSpec
from regcore.project import Analysis
from regcore.project.cost import Cost, estimate_fit_cost
from regcore.project.model_pairs import PairComparison, can_compare_pair, compare_pair
from regview.widgets.messages import show_message
from regview.workbench import jobs
from regview.workbench.inference_tables import describe_test
from regview.workbench.tables import format_statistic


def show_pair_comparison(analysis: Analysis, kept: ModelSpec, label: str) -> None:
    """Show the nested test, AIC and BIC of the model of `analysis` against `kept`, named `label`, if they apply."""
    if not can_compare_pair(kept, analysis.model):
        return
    with st.container(gap="xsmall"):
        try:
            comparison = _get_comparison(analysis, kept, label)
        except DataError as error:
            show_message(f"{label} cannot be tested against the current model. {error}", "quiet")
            return
        if comparison:
            show_message(_describe_comparison(comparison, label), "note")


def _get_comparison(analysis: Analysis, kept: ModelSpec, label: str) -> PairComparison | None:
    if kept not in analysis.inference_results:
        models = (kept, analysis.model)
        frame = analysis.training_frame
        costs = [estimate_fit_cost(model, analysis.table, len(frame)) for model in models]
        result = jobs.run_job(
            f"pair.{label}",
            partial(compare_pair, frame, models, analysis.table.limits),
            analysis=analysis,
            inputs=kept,
            cost=Cost(sum(cost.seconds for cost in costs), sum(cost.byte_count for cost in costs)),
            progress_label="Fitting both models",
            button_label=f"Test {label} against the current model",
        )
        if result is None:
            return None
        analysis.record_inference_result(kept, result)
    comparison: PairComparison = analysis.inference_results[kept]
    return comparison


def _describe_comparison(comparison: PairComparison, label: str) -> str:
    names = [label, "the current model"]
    if comparison.test:
        reduced, full = names[comparison.reduced_index], names[1 - comparison.reduced_index]
        sentences = [f"Nested test. {describe_test(comparison.test)} A small p-value favors {full} over {reduced}."]
    else:
        sentences = [
            "No nested test: that needs two models of one kind and settings, one with only some of the other's terms."
        ]
    if comparison.criteria is None:
        sentences.append("AIC and BIC cannot compare these two.")
    else:
        for key, values in comparison.criteria.items():
            kept_text, current_text = (format_statistic(str(key), value) for value in values)
            sentences.append(f"{str(key).upper()} is {kept_text} for {label} and {current_text} for the current model.")
        sentences.append("Lower is better.")
    if comparison.dropped_rows:
        sentences.append(f"Both are fitted to the {format_count(comparison.row_count, 'row')} that both can use.")
    if not comparison.test and any(model.parameters.get("reml") is False for model in comparison.models):
        sentences.append("Mixed models are compared by maximum likelihood, not REML.")
    return " ".join(sentences)
