"""The Tests step: one test or table of estimates at a time, for the current model."""

from functools import partial
from typing import Any

import pandas as pd

from regcore import DataError
from regcore.formatting import format_list
from regcore.inference import HypothesisTest, PermutationTest
from regcore.inference.fit_properties import is_classical_least_squares, is_least_squares
from regcore.project import Analysis, Project
from regcore.project.cost import Cost
from regcore.project.inference_choices import RESAMPLING_METHODS, InferenceCall, InferenceChoices
from regcore.project.spec import InferenceMethod, InferenceSpec
from regview.live.frame import ViewFrame
from regview.widgets.messages import show_message
from regview.widgets.page_layout import PageLayout
from regview.workbench import jobs
from regview.workbench.descriptions import describe_model
from regview.workbench.equations import format_fitted_label
from regview.workbench.inference_tables import build_inference_table, build_interval_plot, describe_test
from regview.workbench.steps import widgets
from regview.workbench.steps.inference_form import ADJUSTMENT_LABELS, show_inference_form

_BATCHED_RESAMPLE_SECONDS_PER_CELL = 5e-9  # Least squares resamples in batches, without refitting.
_MAX_LISTED_TERMS = 30
_ANOVA_CAPTIONS = frozendict(
    {
        1: "Each term is tested after the terms above it, so their order matters.",
        2: "Each term is tested after all others, except the interactions that contain it.",
        3: "Each term is tested after all others, with categories averaged equally and numbers at 0.",
    }
)


def show_step(layout: PageLayout, project: Project) -> None:
    """Render the Tests step of `project` in `layout`."""
    analysis = project.analysis
    if not widgets.precompute_fit(layout, analysis):
        return
    choices = InferenceChoices(analysis.fit, project.spec.inference)
    method = choices.resolved.method
    with layout.body:
        show_message(f"{describe_model(analysis.model, analysis.table)}.", "quiet")
        if method is None:
            show_message("This model has no standard errors, so it has no tests. Judge it by its predictions.", "note")
            widgets.show_step_button(layout, "Compare it with other models", "compare")
            return
        with layout.toolbar.get_container():
            show_inference_form(project, choices)
        results = _collect_results(analysis, choices, method)
        if method is InferenceMethod.JOINT and not results:
            show_message("Choose terms above, to test whether all their coefficients are 0.")
        if results:
            _show_results(layout, analysis, choices, results)
        if method is InferenceMethod.HYPOTHESIS:
            _show_hypothesis_help(analysis)


def _collect_results(analysis: Analysis, choices: InferenceChoices, method: InferenceMethod) -> dict[str, Any]:
    """Return the results for `method` by function name, up to the first that is refused or still running."""
    results = {}
    try:
        for call in choices.list_calls(method):
            if call not in analysis.inference_results:
                result = jobs.run_job(
                    "inference",
                    call.build_task(analysis.fit),
                    analysis=analysis,
                    inputs=call,
                    cost=_estimate_cost(analysis, call),
                    progress_label="Resampling" if method in RESAMPLING_METHODS else "Computing",
                    button_label=f"Run {choices.resolved.resample_count:,} resamples"
                    if method in RESAMPLING_METHODS
                    else "Compute",
                    start=jobs.Start.IF_SHORT if method in RESAMPLING_METHODS else jobs.Start.ALWAYS,
                )
                if result is None:
                    break
                analysis.record_inference_result(call, result)
            results[call.function] = analysis.inference_results[call]
    except DataError as error:
        show_message(str(error), "warning")
    return results


def _estimate_cost(analysis: Analysis, call: InferenceCall) -> Cost:
    fit = analysis.fit
    fit_cost = analysis.estimate_fit_cost()
    if call.function == "estimate_marginal_effects":  # Each term takes two passes over the rows.
        return Cost(fit_cost.seconds * len(fit.terms) / 4, fit_cost.byte_count)
    if "resample_count" not in call.keywords:
        return Cost(0)
    is_batched = is_classical_least_squares(fit) if call.function == "permute_term" else is_least_squares(fit)
    seconds = fit_cost.seconds
    if is_batched and "absorb" not in fit.spec.parameters:
        seconds = _BATCHED_RESAMPLE_SECONDS_PER_CELL * fit.model_frame.row_count * len(fit.terms)
    return Cost(seconds * call.keywords["resample_count"], fit_cost.byte_count)


def _show_results(layout: PageLayout, analysis: Analysis, choices: InferenceChoices, results: dict[str, Any]) -> None:
    spec = choices.resolved
    result = next(iter(results.values()))
    match spec.method:
        case InferenceMethod.ANOVA:
            widgets.show_table(build_inference_table("ANOVA", result, "Term", _ANOVA_CAPTIONS[spec.anova_type]))
        case InferenceMethod.JOINT | InferenceMethod.HYPOTHESIS:
            _show_hypothesis_test(result)
        case InferenceMethod.MEANS:
            _show_means(layout, analysis, choices, results)
        case InferenceMethod.EFFECTS:
            label = "each class's probability" if "levels" in analysis.fit.summary else "the prediction"
            scale = ", on the scale of the transformed target" if analysis.fit.model_frame.target_inverse else ""
            caption = (
                f"The change in {label} for one more unit of a number, or for a level against its baseline, "
                f"averaged over the rows{scale}."
            )
            widgets.show_table(build_inference_table("Average marginal effects", result, "Term", caption))
        case InferenceMethod.SLOPES:
            title = f"Slope of {spec.slope_predictor}"
            sentence = f"The slope of {spec.slope_predictor} at values of {spec.moderator}, on the coefficients' scale."
            if plot := build_interval_plot(title, result, "Slope", marks_zero=True):
                layout.show_live_view(partial(ViewFrame, [plot], [], sentence))
            widgets.show_table(build_inference_table("Simple slopes", result, f"At {spec.moderator}"))
        case InferenceMethod.BOOTSTRAP:
            caption = "The errors and intervals come from refitting to resampled rows, or to whole clusters or groups."
            widgets.show_table(build_inference_table("Bootstrap", result, "Term", caption))
        case InferenceMethod.PERMUTATION:
            _show_permutation_test(spec, result)


def _show_hypothesis_test(test: HypothesisTest) -> None:
    show_message(f"{describe_test(test)} A small p-value is evidence against the hypothesis.")
    caption = "Each estimate is the left side of its equation minus the right side."
    widgets.show_table(build_inference_table("Equations", test.combinations, "Equation", caption))


def _show_hypothesis_help(analysis: Analysis) -> None:
    names = list(map(str, analysis.fit.terms.index))
    example = f"{names[-2]} = {names[-1]}" if len(names) > 2 else f"{names[-1]} = 1"
    show_message(
        f"Type equations in the terms, separated by commas, such as “{example}”. "
        f"The terms are {format_list(names, _MAX_LISTED_TERMS)}.",
        "quiet",
    )


def _show_permutation_test(spec: InferenceSpec, test: PermutationTest) -> None:
    extreme_count = round(test.p_value * (spec.resample_count + 1)) - 1
    show_message(describe_test(test))
    show_message(
        f"Of {spec.resample_count:,} permutations in which {spec.permuted_term} has no effect, {extreme_count:,} gave "
        f"a statistic at least this large. The p-value cannot be below 1 in {spec.resample_count + 1:,}.",
        "quiet",
    )


def _show_means(
    layout: PageLayout, analysis: Analysis, choices: InferenceChoices, results: dict[str, pd.DataFrame]
) -> None:
    spec = choices.resolved
    means = results.get("estimate_marginal_means")
    pairs = results.get("compare_levels")
    adjustment = (
        "not adjusted for"
        if spec.adjustment == "none"
        else f"adjusted by {ADJUSTMENT_LABELS[spec.adjustment]}'s method for"
    )
    sentence = (
        "Means weight other categories equally, and hold numbers at their means. "
        f"Differences are on the coefficients' scale, and their tests are {adjustment} the number of pairs."
    )
    plots = []
    if means is not None:
        x_title = format_fitted_label(analysis.fit) if choices.back_transforms_means else "On the coefficients' scale"
        plots.append(build_interval_plot("Marginal means", means, x_title, marks_zero=False))
    if pairs is not None:
        plots.append(build_interval_plot("Pairwise differences", pairs, "Difference", marks_zero=True))
    if figures := [plot for plot in plots if plot]:
        layout.show_live_view(partial(ViewFrame, figures, [], sentence, equal_widths=True))
    if means is not None:
        estimates = means.drop(columns=["statistic", "p_value"])  # That a mean differs from 0 is rarely the question.
        widgets.show_table(build_inference_table("Marginal means", estimates, f"By {', '.join(spec.factors)}"))
    if pairs is not None:
        widgets.show_table(build_inference_table("Pairwise differences", pairs, "Pair"))
