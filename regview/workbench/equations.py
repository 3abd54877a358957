"""A fit's equations as plain text."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from regcore import Fit
from regcore.analysis.level_order import order_design_terms
from regcore.design import NumericVariable, PowerEncoder, Term
from regcore.models.base import Structure
from regview.formatting import format_number

_MAX_WRITTEN_TERMS = 30
_MIN_DIGITS = 4
_MAX_GROUPED_DIGITS = 6  # Longer coefficients are written without thousands separators, for copying into code.
_MAX_DIGITS = 17


def format_fitted_label(fit: Fit, format_name: Callable[[str], str] = str) -> str:
    """Return the quantity that the fitted values of `fit` estimate. `format_name` formats the target's name."""
    target = format_name(fit.model_frame.target)
    if fit.definition.is_classifier:
        return f"P({target} = {fit.summary['positive']})"
    return f"log({target})" if fit.model_frame.log_target else target


def format_equations(fit: Fit) -> list[str]:
    """Return each equation of `fit`, with its estimates."""
    definition = fit.definition
    equations = definition.build_equations(fit, fit.model_frame.target)
    estimates = fit.terms["estimate"]
    if fit.threshold_count:  # They replace the intercept, and are on the left side.
        estimates = pd.concat([pd.Series([0.0]), estimates.iloc[fit.threshold_count :]])
    absorbed = fit.spec.parameters.get("absorb", ())
    if absorbed and fit.model_frame.design.has_intercept:  # The fixed effects replace the intercept.
        estimates = pd.concat([pd.Series([0.0]), estimates])
    match definition.structure:
        case Structure.LINEAR:
            right_sides = [_format_sum(fit, block.tolist()) for block in np.split(estimates.to_numpy(), len(equations))]
            right_sides = [side + "".join(f" + an effect for each {name}" for name in absorbed) for side in right_sides]
        case Structure.CURVE:
            (variable,) = fit.model_frame.design.variables.values()
            label = variable.label if isinstance(variable, NumericVariable) else variable.name
            values = ", ".join(f"{name} = {format_number(value, 6)}" for name, value in estimates.items())
            right_sides = [f"{equation.right_side}, where x is {label} and {values}" for equation in equations]
        case Structure.ENSEMBLE:
            right_sides = [equation.right_side for equation in equations]
        case Structure.TREE:
            right_sides = [f"{equation.right_side}, of the {len(estimates):,} below" for equation in equations]
    return [f"{equation.left_side} = {side}" for equation, side in zip(equations, right_sides, strict=True)]


def _format_sum(fit: Fit, estimates: list[float]) -> str:
    """Return the sum of the design's terms with the coefficients `estimates`, omitting those that are 0 or undefined."""
    design = fit.model_frame.design
    pairs = [(design.terms[index], estimates[index]) for index in order_design_terms(design)]
    summands = [(term, estimate) for term, estimate in pairs if estimate and math.isfinite(estimate)]
    if not summands:
        return "0" if 0 in estimates and fit.summary.get("separation") != "complete" else "no estimate"
    digits = _count_required_digits(fit, summands)
    text = ""
    for term, estimate in summands[:_MAX_WRITTEN_TERMS]:
        if text:
            text += " − " if estimate < 0 else " + "
        elif estimate < 0:
            text = "−"
        text += format_number(abs(estimate), digits) if digits <= _MAX_GROUPED_DIGITS else f"{abs(estimate):.{digits}g}"
        if term.parts:
            is_numeric = all(isinstance(design.encoders[key].variable, NumericVariable) for key, _ in term.parts)
            text += f" × {term.name}" if is_numeric else f" × [{term.name}]"
    if len(summands) > _MAX_WRITTEN_TERMS:
        text += f" + {len(summands) - _MAX_WRITTEN_TERMS} more terms"
    # An aliased term can be omitted silently, but one that diverges under separation cannot.
    if any(note.kind == "separation" for note in fit.notes) and not np.isfinite(estimates).all():
        text += " + terms with no finite estimate"
    return text


def _count_required_digits(fit: Fit, summands: list[tuple[Term, float]]) -> int:
    """Return the significant digits that reproduce the fit. Terms that nearly cancel, as powers of a year do, need more."""
    log_magnitudes = {
        key: math.log10(max(-encoder.variable.low, encoder.variable.high, 1e-300))
        for key, encoder in fit.model_frame.design.encoders.items()
        if isinstance(encoder, PowerEncoder)
    }
    log_largest_summand = max(
        math.log10(abs(estimate)) + sum(power * log_magnitudes.get(name, 0.0) for name, power in term.parts)
        for term, estimate in summands
    )
    # On a log or log-odds scale, a change of 1 is large whatever the target's range.
    result_range = float(np.ptp(fit.model_frame.y)) if fit.definition.is_additive else 1.0
    cancelled_digits = math.floor(log_largest_summand - math.log10(result_range or 1.0))
    return min(_MIN_DIGITS + max(cancelled_digits, 0), _MAX_DIGITS)
