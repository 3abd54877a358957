"""`ModelDefinition`: everything that generic code may know about a model. No other code tests a model's name."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import TYPE_CHECKING

from regcore.models.links import IDENTITY, Link
from regcore.models.parameters import Parameter

if TYPE_CHECKING:
    from regcore.models.result import Fit


class TargetKind(StrEnum):
    """The values that a model's target may have."""

    NUMERIC = "numeric"
    NONNEGATIVE = "nonnegative"
    POSITIVE = "positive"
    COUNT = "count"
    BINARY = "binary"
    CLASSES = "classes"  # Three or more.


class Structure(StrEnum):
    """The form of the fitted function, which determines the rows of `Fit.terms`."""

    LINEAR = "linear"  # A row for each design term in each equation. Degrees, interactions and baselines apply.
    CURVE = "curve"  # A row for each coefficient of a function of exactly one numeric predictor.
    TREE = "tree"  # A row for each leaf.
    ENSEMBLE = "ensemble"  # A row for each predictor, whose estimate is its permutation importance.


class MenuGroup(StrEnum):
    """The sections of a model menu, in display order. The values are their headings."""

    LINEAR = "Linear"
    PENALIZED = "Penalized"
    REDUCED = "Fewer predictors"
    ROBUST = "Robust"
    CLASSES = "Classes"
    NONNEGATIVE = "Amounts and counts"
    CURVES = "Curves"
    TREES = "Trees"


class Capability(Enum):
    """An optional property of a model."""

    LOG_TARGET = auto()  # The target may be listed in `log`.
    COVARIANCE = auto()  # With default parameters, a regular fit has a covariance, tests and confidence intervals.
    PREDICTS_QUANTILE = auto()  # `fitted` is a quantile, so a logged target is back-transformed without smearing.
    RESIDUAL_DIAGNOSTICS = auto()  # The fit is a `LeastSquaresFit`: Gaussian errors, ANOVA, VIF and `diagnose`.
    RANDOM_TERMS = auto()  # Its formula may have random terms, such as (1 | g).
    THRESHOLDS = auto()  # Thresholds between ordered classes replace the intercept.
    SELECTS_TERMS = auto()  # The fit is a `SelectionFit`: the target chose its terms, so no interval is valid.
    EXCESS_ZEROS = auto()  # Recommended for a nonnegative target with many zeros.
    DEFAULT_COMPARISON = auto()  # Included by default in a comparison of models for a target that suits it.


@dataclass(frozen=True)
class Equation:
    """The plain-text parts of one fitted equation.

    left_side: such as "log(mean rain)".
    subject: the quantity that a coefficient changes, with its verb, such as "mean rain is".
    is_multiplicative: whether a coefficient is the logarithm of a factor on `subject`.
    right_side: the function of a CURVE or a TREE. For a LINEAR model it is empty: the sum of the terms.
    """

    left_side: str
    subject: str
    is_multiplicative: bool = False
    right_side: str = ""


def build_default_equation(fit: Fit, target: str, right_side: str = "") -> Equation:
    """Return the equation with `right_side` of a `fit` that predicts `target`, or its logarithm, directly."""
    if fit.model_frame.log_target:
        return Equation(f"log({target})", f"typical {target} is", is_multiplicative=True, right_side=right_side)
    return Equation(target, f"predicted {target} is", right_side=right_side)


def _build_default_equations(fit: Fit, target: str) -> tuple[Equation, ...]:
    return (build_default_equation(fit, target),)


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelDefinition:
    """The single declaration of a model, assigned to `DEFINITION` in `regcore/models/<name>.py`.

    name: the value of `model` in `regcore.fit`, links and saved files. It equals the module's name.
    title, menu_group, menu_order: the menu entry. Entries sort by group, then by order, then by name.
    fit: called as `fit(model_frame, spec, **parameters)`, with a validated value for each parameter but a COLUMN.
    link: maps the fitted values to the scale on which the terms add.
    build_equations: called as `build_equations(fit, target_label)`. `Fit.terms` has one block of rows for each.
    statistic_label: the heading of the `statistic` column of `Fit.terms`.
    term_descriptions: by name, the meaning of each of a CURVE's fixed coefficients.
    tuned_parameter: the parameter that cross-validation chooses when it is None. The model then has `folds` and `seed`.
    progress_hint: a sentence to show while a slow fit runs.
    relative_cost: its time for each cell of the design, relative to a logistic fit's. Analyze runs long fits in a worker.
    """

    name: str
    title: str
    menu_group: MenuGroup
    menu_order: int = 100
    fit: Callable[..., Fit]
    parameters: tuple[Parameter, ...] = ()
    target_kind: TargetKind = TargetKind.NUMERIC
    structure: Structure = Structure.LINEAR
    link: Link = IDENTITY
    capabilities: frozenset[Capability] = frozenset()
    build_equations: Callable[[Fit, str], tuple[Equation, ...]] = _build_default_equations
    statistic_label: str = "t"
    term_descriptions: frozendict[str, str] = frozendict()
    tuned_parameter: str | None = None
    progress_hint: str = ""
    relative_cost: float = 1

    @property
    def parameters_by_name(self) -> dict[str, Parameter]:
        return {parameter.name: parameter for parameter in self.parameters}

    @property
    def form_parameters(self) -> tuple[Parameter, ...]:
        """The parameters that forms and links offer, in display order."""
        return tuple(parameter for parameter in self.parameters if parameter.in_form)

    @property
    def is_additive(self) -> bool:
        """Whether effects add on the scale of the fitted values."""
        return self.link == IDENTITY

    @property
    def is_classifier(self) -> bool:
        """Whether the fitted values are probabilities of the class `summary["positive"]`."""
        return self.target_kind in (TargetKind.BINARY, TargetKind.CLASSES)

    def supports(self, capability: Capability) -> bool:
        """Return whether the model has `capability`."""
        return capability in self.capabilities

    def has_parameter(self, name: str) -> bool:
        """Return whether the model takes the keyword `name`."""
        return any(parameter.name == name for parameter in self.parameters)
