"""The values that the exponential lesson's math and script templates substitute."""

from regcore.models.exponential import ExponentialFit
from regcore.models.result import compute_critical_value
from regcore.scores import compute_scores
from regcore.teaching.exponential import Candidate, ExponentialCurve
from regview.lessons.exponential.common import fit_exponential
from regview.lessons.exponential.curve_layout import CurveLayout
from regview.lessons.exponential.fitted_curve import estimate_time_to_level, get_characteristic_time
from regview.lessons.exponential.model_comparison import fit_up_to
from regview.lessons.sample import Sample
from regview.lessons.templating import render_math, render_script


def render_manual_fit_math(sample: Sample, curve: ExponentialCurve, offset: bool) -> str:
    """Explain the terms of `curve`, which has a C if `offset`, and its SSE on `sample`."""
    sse = compute_scores(sample.y, curve(sample.x)).sse
    return render_math("exponential/manual_fit", curve=curve, offset=offset, sse=sse)


def render_manual_fit_script(sample: Sample, curve: ExponentialCurve, offset: bool) -> str:
    """Return a script that prints the SSE on `sample` of `curve` and of the best curve, which has a C if `offset`."""
    return render_script("exponential/manual_fit", sample=sample, curve=curve, offset=offset, origin=curve.origin)


def render_solver_math(layout: CurveLayout, fit: ExponentialFit, step: int) -> str:
    """Explain the solver's update, and show the start and `step` of `fit` in the terms of `layout`."""
    return render_math(
        "exponential/solver",
        origin=layout.origin,
        offset=layout.offset,
        estimates=fit.steps.to_numpy(),
        sse=fit.step_rss,
        step=step,
    )


def render_solver_script(layout: CurveLayout, sample: Sample, fit: ExponentialFit, step: int) -> str:
    """Return a script that repeats the solver's path on `sample` up to `step` of `fit`, in the terms of `layout`."""
    first_step = 0
    if any(note.kind == "restarted" for note in fit.notes):
        # The path ends with all the steps of a fit from the automatic start.
        restart_step = len(fit.steps) - len(fit_exponential(sample, layout.offset, layout.origin).steps)
        if step >= restart_step:
            first_step = restart_step
    return render_script(
        "exponential/solver",
        sample=sample,
        offset=layout.offset,
        origin=layout.origin,
        solver_origin=fit.summary["origin"],
        start=fit.steps.iloc[first_step].to_dict(),
        first_step=first_step,
        step=step - first_step,
    )


def render_fitted_curve_math(layout: CurveLayout, sample: Sample, level: float) -> str:
    """Explain the intervals of the fit to `sample` in the terms of `layout`, and its time to reach `level`."""
    fit = fit_exponential(sample, layout.offset, layout.origin)
    time_label, characteristic_time = get_characteristic_time(fit)
    df = fit.summary["df_residual"]
    return render_math(
        "exponential/fitted_curve",
        offset=layout.offset,
        origin=layout.origin,
        digits=sample.count_digits(sample.predictor),
        estimates=fit.terms["estimate"].to_dict(),
        rate_std_error=fit.terms.loc["k", "std_error"],
        df=df,
        sigma=fit.summary["sigma"],
        critical_value=compute_critical_value(0.95, df),
        time_label=time_label.lower(),
        characteristic_time=characteristic_time.estimate,
        level=level,
        time_to_level=estimate_time_to_level(fit, layout.origin, level).estimate,
    )


def render_fitted_curve_script(layout: CurveLayout, sample: Sample, level: float) -> str:
    """Return a script that fits `sample` in the terms of `layout`, and prints the time to reach `level`."""
    summary = fit_exponential(sample, layout.offset, layout.origin).summary
    return render_script(
        "exponential/fitted_curve",
        sample=sample,
        offset=layout.offset,
        origin=layout.origin,
        has_rate=summary["converged"] and summary["identified"],
        level=level,
    )


def render_comparison_math(sample: Sample, cutoff: float, degree: int, offset: bool) -> str:
    """Explain the models that `fit_up_to` gives for `sample`, `cutoff`, `degree` and `offset`."""
    fits = fit_up_to(sample, cutoff, degree, offset).fits
    log_fit = fits.get(Candidate.LOG_LINE)
    return render_math(
        "exponential/comparison",
        degree=degree,
        digits=sample.count_digits(sample.predictor),
        line=fits[Candidate.LINE].terms["estimate"].tolist(),
        log_line=log_fit.terms["estimate"].tolist() if log_fit else None,
    )


def render_comparison_script(sample: Sample, cutoff: float, degree: int, offset: bool, new_x: float) -> str:
    """Return a script that predicts at `new_x` by the models of `fit_up_to(sample, cutoff, degree, offset)`."""
    origin = fit_up_to(sample, cutoff, degree, offset).fits[Candidate.EXPONENTIAL].summary["origin"]
    return render_script(
        "exponential/comparison", sample=sample, cutoff=cutoff, degree=degree, offset=offset, origin=origin, new_x=new_x
    )
