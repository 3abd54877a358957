"""Quantile regression: the exact fit that leaves a fraction τ of the rows below it."""

from regcore.design import ModelFrame
from regcore.models.base import Capability, Equation, MenuGroup, ModelDefinition, build_default_equation
from regcore.models.common.estimable import LinearPredictor, build_estimable_basis, summarize_errors
from regcore.models.parameters import Parameter, ParameterKind
from regcore.models.pinball import fit_quantile, pinball_loss
from regcore.models.result import Fit, build_rows_table
from regcore.models.spec import ModelSpec
from regcore.notes import Note


def fit_quantile_model(model_frame: ModelFrame, spec: ModelSpec, *, quantile: float) -> Fit:
    """Fit `model_frame` for `spec`, with τ = `quantile`."""
    y = model_frame.y
    basis, matrix = build_estimable_basis(model_frame)
    solution = fit_quantile(matrix, y, quantile)
    residuals = y - solution.linear_predictor
    notes = basis.build_notes()
    notes.append(Note("no_inference", "A quantile fit gives estimates only: no standard errors or tests."))
    if not solution.unique:
        message = "Other fits have exactly the same loss, as any value between two middle numbers is a median."
        notes.append(Note("not_unique", f"{message} This is one of them."))
    summary = summarize_errors(y, solution.linear_predictor) | {
        "quantile": quantile,
        "loss": float(pinball_loss(residuals, quantile).sum()),
        "unique": solution.unique,
    }
    return Fit(
        spec=spec,
        estimates=basis.convert_estimates(solution.coefficients),
        rows=build_rows_table(model_frame, solution.linear_predictor, residuals),
        summary=summary,
        notes=tuple(notes),
        model_frame=model_frame,
        predictor=LinearPredictor(basis, solution.coefficients),
    )


def _build_equations(fit: Fit, target: str) -> tuple[Equation, ...]:
    default = build_default_equation(fit, target)
    subject = f"the {fit.summary['quantile']:g} quantile of {target} is"
    return (Equation(default.left_side, subject, default.is_multiplicative),)


DEFINITION = ModelDefinition(
    name="quantile",
    title="Quantile",
    menu_group=MenuGroup.ROBUST,
    menu_order=20,
    fit=fit_quantile_model,
    parameters=(
        Parameter(
            name="quantile",
            kind=ParameterKind.FLOAT,
            default=0.5,
            label="Quantile",
            bounds=(0.0001, 0.9999),
            hint="Use a number from 0.0001 to 0.9999, such as 0.5 for the median.",
            form_bounds=(0.01, 0.99),
            form_step=0.05,
        ),
    ),
    capabilities=frozenset({Capability.LOG_TARGET, Capability.PREDICTS_QUANTILE}),
    build_equations=_build_equations,
    relative_cost=4,
    progress_hint="An exact quantile fit takes longer than least squares.",
)
