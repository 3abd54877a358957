"""A complete model in one module: Poisson regression with weights and an exposure. The contract suite runs on it."""

from regcore.design import ModelFrame
from regcore.models.base import Capability, Equation, MenuGroup, ModelDefinition, TargetKind
from regcore.models.common.estimable import build_estimable_basis, summarize_errors
from regcore.models.common.generalized import GLMPredictor
from regcore.models.common.nonnegative import validate_nonnegative_target
from regcore.models.glm import Tweedie, fit_glm
from regcore.models.links import LOG
from regcore.models.parameters import ColumnRole, Parameter, ParameterKind
from regcore.models.result import Fit, build_rows_table
from regcore.models.spec import ModelSpec
from regcore.reweighting import build_convergence_notes


def fit_rate(model_frame: ModelFrame, spec: ModelSpec) -> Fit:
    """Fit log μ = X·β + log(exposure) to `model_frame` for `spec`."""
    y = validate_nonnegative_target(model_frame, spec)
    basis, matrix = build_estimable_basis(model_frame)
    likelihood = Tweedie(y, 1.0, weights=model_frame.weights, offset=model_frame.offset)
    solution = fit_glm(matrix, likelihood, basis.kept_factorization)
    predictor = GLMPredictor(basis, solution, LOG)
    fitted = LOG.compute_mean(solution.linear_predictor)
    return Fit(
        spec=spec,
        estimates=predictor.build_estimates(),
        rows=build_rows_table(model_frame, fitted, y - fitted),
        summary=summarize_errors(y, fitted),
        notes=(*basis.build_notes(), *build_convergence_notes(solution)),
        link=LOG,
        model_frame=model_frame,
        predictor=predictor,
    )


def _build_equations(fit: Fit, target: str) -> tuple[Equation, ...]:
    return (Equation(f"log(rate of {target})", f"the rate of {target} is", is_multiplicative=True),)


DEFINITION = ModelDefinition(
    name="example_rate",
    title="Example rate",
    menu_group=MenuGroup.NONNEGATIVE,
    fit=fit_rate,
    parameters=(
        Parameter(
            name="exposure",
            kind=ParameterKind.COLUMN,
            default=None,
            label="Exposure",
            column_role=ColumnRole.LOG_OFFSET,
        ),
        Parameter(
            name="weights", kind=ParameterKind.COLUMN, default=None, label="Weights", column_role=ColumnRole.WEIGHTS
        ),
    ),
    target_kind=TargetKind.NONNEGATIVE,
    link=LOG,
    capabilities=frozenset({Capability.COVARIANCE}),
    build_equations=_build_equations,
    statistic_label="z",
)
