"""The values that the diagnostics lesson's math and script templates substitute."""

from dataclasses import replace
from typing import Any

import numpy as np

from regcore.diagnostics import FAULTS, standardize_residuals
from regcore.diagnostics.verdicts import CHECK_TITLES, SIGNIFICANCE_LEVEL
from regview.formatting import format_number, format_p_value
from regview.lessons.diagnostics.line_fit import get_slope
from regview.lessons.diagnostics.lineup import PANEL_COUNT
from regview.lessons.diagnostics.remedy_kinds import RemedyKind, list_remedies
from regview.lessons.diagnostics.view_model import DiagnosticsViewModel, FitKeywords
from regview.lessons.sample import Sample
from regview.lessons.templating import render_math, render_script


def render_checks_math(model: DiagnosticsViewModel, strength: float) -> str:
    """Tabulate the checks of `model` at `strength`."""
    return render_math("diagnostics/checks", **_collect_check_values(model, strength))


def render_influence_math(model: DiagnosticsViewModel, strength: float) -> str:
    """Derive the largest Cook's distance of `model` at `strength`, and tabulate the checks."""
    fit = model.get_fit(strength)
    index = int(np.nan_to_num(fit.rows["cooks_distance"].to_numpy()).argmax())
    return render_math(
        "diagnostics/influence",
        row_id=fit.rows.index[index],
        row=fit.rows.iloc[index],
        z=standardize_residuals(fit)[index],
        sigma=fit.summary["sigma"],
        rank=fit.solution.factorization.rank,
        **_collect_check_values(model, strength),
    )


def render_checks_script(model: DiagnosticsViewModel, strength: float) -> str:
    """Return a script that prints the verdicts of `model` at `strength`."""
    return render_script("diagnostics/verdicts", **_collect_data_values(model, strength))


def render_remedy_math(model: DiagnosticsViewModel, strength: float, remedy: RemedyKind) -> str:
    """Explain the fit of `model` at `strength` after `remedy`."""
    changes = list_remedies(model)[remedy]
    fit = model.get_fit(strength, changes)
    if remedy == RemedyKind.HC3:
        classical_error = get_slope(model.get_fit(strength), "std_error")
        return render_math("diagnostics/hc3", classical_error=classical_error, hc3_error=get_slope(fit, "std_error"))
    intercept, *coefficients = fit.terms["estimate"]
    return render_math(
        "diagnostics/remedy",
        remedy=remedy,
        intercept=intercept,
        rho=fit.transform.autoregression.rho if fit.transform.autoregression else 0.0,
        terms=[(index, value) for index, value in enumerate(coefficients) if not np.isnan(value)],
        **_collect_check_values(model, strength, changes),
    )


def render_remedy_script(model: DiagnosticsViewModel, strength: float, remedy: RemedyKind) -> str:
    """Return a script that prints the alarms of `model` at `strength`, before and after `remedy`."""
    return render_script("diagnostics/remedy", remedy=remedy, **_collect_data_values(model, strength))


def render_lineup_math() -> str:
    """Explain the p-value of a correct pick."""
    return render_math("diagnostics/lineup", panel_count=PANEL_COUNT)


def render_lineup_script(model: DiagnosticsViewModel, strength: float, seed: int) -> str:
    """Return a script that builds a lineup, from `seed`, for `model` at `strength`."""
    return render_script(
        "diagnostics/lineup", panel_count=PANEL_COUNT, seed=seed, **_collect_data_values(model, strength)
    )


def render_quartet_math(sample: Sample) -> str:
    """Tabulate the sufficient statistics of each of Anscombe's sets in `sample`."""
    statistics = {}
    for name, rows in sample.frame.groupby("set"):
        x = rows["x"] - rows["x"].mean()
        y = rows["y"] - rows["y"].mean()
        statistics[name] = [format_number(value) for value in (rows["x"].mean(), rows["y"].mean(), x @ x, x @ y, y @ y)]
    return render_math("diagnostics/quartet", statistics=statistics)


def render_quartet_script(sample: Sample) -> str:
    """Return a script that fits each of Anscombe's sets in `sample`."""
    return render_script("diagnostics/quartet", sample=sample)


def render_alarms_math() -> str:
    """Explain the family-wise false alarm rate."""
    return render_math("diagnostics/alarms", significance_level=SIGNIFICANCE_LEVEL, check_count=len(CHECK_TITLES))


def render_alarms_script(strength: float, run_count: int, seed: int) -> str:
    """Return a script that counts alarms in `run_count` data sets for each fault at `strength`, seeded from `seed` up."""
    expected_checks = {name: CHECK_TITLES[fault.check_name] for name, fault in FAULTS.items()}
    return render_script(
        "diagnostics/alarms",
        faults=list(FAULTS),
        expected_checks=expected_checks,
        strength=strength,
        run_count=run_count,
        seed=seed,
    )


def _collect_check_values(
    model: DiagnosticsViewModel, strength: float, changes: FitKeywords | None = None
) -> dict[str, Any]:
    """Return the values for checks.md.jinja."""
    checks = model.get_checks(strength, changes)
    return {
        "checks": {title: checks[name] for name, title in CHECK_TITLES.items()},
        "significance_level": SIGNIFICANCE_LEVEL,
        "format_number": format_number,
        "format_p_value": format_p_value,
    }


def _collect_data_values(model: DiagnosticsViewModel, strength: float) -> dict[str, Any]:
    """Return the values for data.py.jinja."""
    sample = model.sample
    if model.group:  # Every kind of missing label becomes None, which has a literal.
        labels = sample.frame[model.group].astype(object)
        sample = replace(sample, frame=sample.frame.assign(**{model.group: labels.where(labels.notna(), None)}))
    return {"model": model, "sample": sample, "strength": strength}
