"""Remedies that more than one check suggests."""

from contextlib import suppress
from dataclasses import replace

from regcore.design.expressions import quote_name
from regcore.diagnostics.verdicts import Check, Remedy
from regcore.errors import DataError
from regcore.models.ols import LeastSquaresFit
from regcore.models.spec import TermSpec


def adapt_remedies(fit: LeastSquaresFit, check: Check) -> Check:
    """Return `check` with its changes of terms as formulas, if `fit` has one. A change with no such form is omitted."""
    if not fit.spec.terms.formula:
        return check
    remedies = []
    for remedy in check.remedies:
        if "formula" in remedy.changes or remedy.changes.keys().isdisjoint(TermSpec.__struct_fields__):
            remedies.append(remedy)
            continue
        with suppress(DataError):
            formula = fit.spec.remove_formula().replace_keywords(**remedy.changes).to_formula()
            remedies.append(Remedy(remedy.label, {"formula": formula}))
    return replace(check, remedies=tuple(remedies))


def suggest_log_target(fit: LeastSquaresFit) -> tuple[Remedy, ...]:
    """Return the remedy that logs the target of `fit`, unless the target is already logged or is not positive."""
    model_frame = fit.model_frame
    if model_frame.log_target or model_frame.target_expression or model_frame.y.min() <= 0:
        return ()
    label = f"Model log({model_frame.target})"
    if formula := fit.spec.terms.parsed_formula:
        right_side = formula.text[formula.text.index("~", formula.response.span.stop) :]
        return (Remedy(label, {"formula": f"log({quote_name(formula.target)}) {right_side}"}),)
    logged = [name for name, variable in model_frame.design.variables.items() if getattr(variable, "logged", False)]
    return (Remedy(label, {"log": [*logged, model_frame.target]}),)
