"""Resolves an `InferenceSpec` against a fit, into calls of `regcore.inference` that the page and the script share."""

from collections.abc import Callable, Mapping
from copy import replace
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from regcore import inference
from regcore.design import CategoricalVariable
from regcore.design.sources import list_sources
from regcore.errors import DataError
from regcore.inference.contrasts import ContrastSpace
from regcore.models.base import Capability, Structure
from regcore.models.result import Fit
from regcore.project.spec import InferenceMethod, InferenceSpec

RESAMPLING_METHODS = frozenset({InferenceMethod.BOOTSTRAP, InferenceMethod.PERMUTATION})

_FUNCTIONS_WITH_PROGRESS = frozenset({"estimate_marginal_effects", "bootstrap_terms", "permute_term"})


@dataclass(frozen=True)
class InferenceCall:
    """A call of the `function` of `regcore.inference`, with a fit and `keywords`."""

    function: str
    keywords: frozendict[str, Any] = frozendict()

    def build_task(self, fit: Fit) -> Callable[..., Any]:
        """Return a function that pickles, that makes this call on `fit`, and that takes the keyword `progress`."""
        return partial(_run_call, self.function, fit, dict(self.keywords))


@dataclass(frozen=True, eq=False)
class InferenceChoices:
    """The options that `fit` offers, and the `requested` choices among them."""

    fit: Fit
    requested: InferenceSpec

    @cached_property
    def methods(self) -> list[InferenceMethod]:
        """The methods that apply to the fit, in menu order."""
        definition = self.fit.definition
        if definition.structure is Structure.CURVE:
            return [InferenceMethod.HYPOTHESIS, InferenceMethod.BOOTSTRAP]
        if definition.supports(Capability.PREDICTS_QUANTILE):
            return [InferenceMethod.BOOTSTRAP]
        if not definition.supports(Capability.COVARIANCE) or self.fit.summary.get("penalty"):
            return []
        if not self.sources:
            return [InferenceMethod.HYPOTHESIS, InferenceMethod.BOOTSTRAP]
        is_available = {
            InferenceMethod.MEANS: bool(self.factors),
            InferenceMethod.SLOPES: bool(self.moderators),
            InferenceMethod.PERMUTATION: self.fit.spec.parameters.keys().isdisjoint({"frequency", "instruments"}),
        }
        return [method for method in InferenceMethod if is_available.get(method, True)]

    @cached_property
    def sources(self) -> dict[str, tuple[int, ...]]:
        """The indices of the design's columns, by predictor or interaction."""
        return {source.name: source.indices for source in list_sources(self.fit.model_frame.design)}

    @cached_property
    def factors(self) -> list[str]:
        """The categorical predictors."""
        variables = self.fit.model_frame.design.variables
        return [name for name, variable in variables.items() if isinstance(variable, CategoricalVariable)]

    @cached_property
    def moderators(self) -> dict[str, list[str]]:
        """The predictors that each numeric predictor interacts with, if there are any."""
        design = self.fit.model_frame.design
        partners: dict[str, dict[str, None]] = {}
        for term in design.terms:
            names = design.list_columns(*(key for key, _ in term.parts))
            for name in names:
                partners.setdefault(name, {}).update(dict.fromkeys(other for other in names if other != name))
        return {name: list(others) for name, others in partners.items() if others and name not in self.factors}

    @cached_property
    def resolved(self) -> InferenceSpec:
        """`requested`, with a default in place of each choice that the fit does not offer."""
        spec = self.requested
        slope_predictor = _select_option(spec.slope_predictor, list(self.moderators))
        return replace(
            spec,
            method=_select_option(spec.method, self.methods),
            joint_terms=tuple(name for name in spec.joint_terms if name in self.sources),
            factors=tuple(name for name in spec.factors if name in self.factors) or tuple(self.factors[:1]),
            slope_predictor=slope_predictor,
            moderator=_select_option(spec.moderator, self.moderators.get(slope_predictor or "", [])),
            permuted_term=_select_option(spec.permuted_term, list(self.sources)),
        )

    @property
    def back_transforms_means(self) -> bool:
        """Whether marginal means are carried through the inverse link, which needs a single equation."""
        space = ContrastSpace.from_fit(self.fit)
        return len(space.equation_maps) == 1 and not space.threshold_count

    def list_calls(self, method: InferenceMethod) -> list[InferenceCall]:
        """Return the calls for `method`, or none while it lacks an input. Raises `DataError` without standard errors."""
        spec = self.resolved
        resampling = {"resample_count": spec.resample_count, "seed": spec.seed}
        match method:
            case InferenceMethod.ANOVA:
                return [_build_call("compute_anova", anova_type=spec.anova_type)]
            case InferenceMethod.JOINT | InferenceMethod.HYPOTHESIS:
                text = self._format_joint_hypothesis() if method is InferenceMethod.JOINT else spec.hypothesis
                return [_build_call("evaluate_hypothesis", hypothesis=text)] if text.strip() else []
            case InferenceMethod.MEANS:
                factor = spec.factors[0] if len(spec.factors) == 1 else spec.factors
                pairs = _build_call("compare_levels", factor=factor, adjustment=spec.adjustment)
                if "absorb" in self.fit.spec.parameters:  # Without an intercept, only differences are defined.
                    return [pairs]
                means = _build_call("estimate_marginal_means", factor=factor, back_transform=self.back_transforms_means)
                return [means, pairs]
            case InferenceMethod.EFFECTS:
                return [_build_call("estimate_marginal_effects")]
            case InferenceMethod.SLOPES:
                return [_build_call("estimate_simple_slopes", predictor=spec.slope_predictor, moderator=spec.moderator)]
            case InferenceMethod.BOOTSTRAP:
                return [_build_call("bootstrap_terms", **resampling)]
            case InferenceMethod.PERMUTATION:
                return [_build_call("permute_term", term=spec.permuted_term, **resampling)]

    def _format_joint_hypothesis(self) -> str:
        terms = self.fit.model_frame.design.terms
        names = [terms[index].name for source in self.resolved.joint_terms for index in self.sources[source]]
        return ", ".join(f"`{name}` = 0" for name in ContrastSpace.from_fit(self.fit).expand_labels(names))


def list_exported_calls(choices: InferenceChoices, results: Mapping[object, Any]) -> list[InferenceCall]:
    """Return the calls that a script replays: the selected method of `choices`, and any joint or typed hypothesis.

    A call that raises `DataError` is omitted, as is a resampling that is not among the computed `results`.
    """
    exported = []
    for method in choices.methods:
        if method not in (choices.resolved.method, InferenceMethod.JOINT, InferenceMethod.HYPOTHESIS):
            continue
        try:
            for call in choices.list_calls(method):
                if call not in results:
                    if method in RESAMPLING_METHODS:
                        continue
                    call.build_task(choices.fit)()
                exported.append(call)
        except DataError:  # The page shows the reason.
            continue
    return exported


def _select_option[Option](requested: Option | None, options: list[Option]) -> Option | None:
    return requested if requested in options else next(iter(options), None)


def _build_call(function: str, /, **keywords: Any) -> InferenceCall:
    return InferenceCall(function, frozendict(keywords))


def _run_call(function: str, fit: Fit, keywords: Mapping[str, Any], *, progress: object = None) -> Any:
    progress_keywords = {"progress": progress} if function in _FUNCTIONS_WITH_PROGRESS else {}
    return getattr(inference, function)(fit, **keywords, **progress_keywords)
