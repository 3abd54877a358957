"""Plain-text interpretation of a fit: one sentence for each term, and one for the goodness of fit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from regcore.analysis.effects import is_indicator, list_interaction_partners
from regcore.analysis.joint_effects import JointEffect, evaluate_joint_effects
from regcore.analysis.level_order import order_design_terms
from regcore.design import CategoricalVariable, NumericVariable, Term, Variable
from regcore.formatting import format_list
from regcore.linalg.rational_polynomial import TermPart
from regcore.models.base import Capability, Equation, Structure
from regcore.project import Analysis
from regcore.scores import compute_scores
from regview.formatting import format_number, format_p_value, format_percent, format_quantity
from regview.workbench.column_labels import format_column_title, quote_column
from regview.workbench.equations import format_fitted_label

_LOGGED_PREDICTOR_STEP = math.log(1.1)  # A rise of 10%.
_SIGNIFICANCE_LEVEL = 0.05
_MAX_LISTED_PREDICTORS = 3
_THRESHOLD_SENTENCE = "A threshold: the log-odds of the first of these classes or a lower one, with every term at 0."
_PARTIAL_TERM_PREFIX = "Part of "
_NO_EFFECT_REMARK = " The 95% interval also allows for no effect at all."
_ZERO_TERM_REMARK = " The 95% interval of this one term includes 0."
_MAX_EXPONENT = 700  # math.exp overflows near 710.
_MIN_REPORTED_R2 = -0.005  # Above this, a negative R² is within rounding of the mean's own fit.


def interpret_terms(analysis: Analysis) -> list[str]:
    """Return one sentence for each row of the terms table of `analysis`, whose model is not a tree."""
    fit = analysis.fit
    definition = analysis.model.definition
    if definition.structure is Structure.CURVE:
        return [definition.term_descriptions.get(name, "A parameter of your curve.") for name in fit.terms.index]
    equations = definition.build_equations(fit, quote_column(analysis.table, fit.model_frame.target))
    interpreters = [_TermInterpreter(analysis, equation) for equation in equations]
    design = fit.model_frame.design
    pairs = [(interpreter, term) for interpreter in interpreters for term in design.terms]
    rows = fit.terms[["estimate", "conf_low", "conf_high"]].to_numpy().tolist()
    joint_effects = evaluate_joint_effects(fit)
    remarks = _build_joint_remarks(analysis, joint_effects)
    grouped_terms = {design.terms[index] for effect in joint_effects.values() for index in effect.indices}
    sentences = []
    if fit.threshold_count:  # They replace the intercept.
        sentences = [_THRESHOLD_SENTENCE] * fit.threshold_count
        pairs = pairs[1:]
        rows = rows[fit.threshold_count :]
    if "absorb" in fit.spec.parameters:  # The fixed effects replace the intercept.
        pairs = [(interpreter, term) for interpreter, term in pairs if term.parts]
    for (interpreter, term), (estimate, low, high) in zip(pairs, rows, strict=True):
        if math.isnan(estimate):
            sentence = "Cannot be estimated from these rows."
        elif estimate == 0 and fit.summary.get("penalty"):
            sentence = "Dropped by the penalty."
        elif estimate == 0 and definition.supports(Capability.SELECTS_TERMS):
            sentence = "Not selected."
        else:
            sentence = interpreter.interpret_term(term, estimate)
            # One power of a curve can be near 0 however strong the curve is, so its own interval says nothing.
            if term.parts and low < 0 < high and not sentence.startswith(_PARTIAL_TERM_PREFIX):
                is_alone = term not in grouped_terms and len(interpreters) == 1
                sentence += _NO_EFFECT_REMARK if is_alone else _ZERO_TERM_REMARK
        sentences.append(sentence + remarks.pop(term, ""))
    return sentences


def summarize_fit(analysis: Analysis) -> str:
    """Return one sentence on the goodness of fit of `analysis`."""
    fit = analysis.fit
    if analysis.is_classification:
        reduction = format_percent(fit.summary["pseudo_r2"])
        return f"Its log loss on these rows is {reduction} below that of giving all the same chance."
    label = format_fitted_label(fit, partial(quote_column, analysis.table))
    # Without an intercept, the R² in the summary is uncentered.
    r2 = compute_scores(fit.model_frame.y, fit.rows["fitted"].to_numpy()).r2
    if math.isnan(r2):
        return f"How much of {label} the model explains is undefined."
    if r2 < _MIN_REPORTED_R2:
        return f"The model is further from {label} than its mean is, by squared error."
    sentence = f"The model explains {format_percent(r2, 1)} of the variation in {label} in these rows"
    if fit.summary.get("f_p_value", 0) > _SIGNIFICANCE_LEVEL and fit.model_frame.design.has_intercept:
        return f"{sentence}, which could be chance (p = {format_p_value(fit.summary['f_p_value'])})."
    return f"{sentence}."


def _build_joint_remarks(analysis: Analysis, effects: Mapping[frozenset[str], JointEffect]) -> dict[Term, str]:
    """Return a sentence on each of `effects`, by the first displayed term of `analysis` that has just its columns."""
    design = analysis.fit.model_frame.design
    pending = dict(effects)
    remarks = {}
    for term in (design.terms[index] for index in order_design_terms(design)):
        columns = design.list_columns(*(key for key, _ in term.parts))
        effect = pending.pop(frozenset(columns), None)
        if effect is None or math.isnan(effect.test.p_value):
            continue
        test = effect.test
        names = " × ".join(quote_column(analysis.table, name) for name in columns)
        verdict = "show an effect" if test.p_value < _SIGNIFICANCE_LEVEL else "allow for no effect at all"
        statistic = f"{'χ²' if math.isinf(test.df_residual) else 'F'} = {format_number(test.statistic, 3)}"
        p_value = format_p_value(test.p_value)
        p_clause = f"p {p_value}" if p_value.startswith("<") else f"p = {p_value}"
        remarks[term] = f" Tested together, the terms with {names} {verdict} ({statistic} on {test.df} df, {p_clause})."
    return remarks


@dataclass(frozen=True)
class _TermInterpreter:
    """Interprets the coefficients of one `equation` of a linear model."""

    analysis: Analysis
    equation: Equation

    def interpret_term(self, term: Term, estimate: float) -> str:
        if not term.parts:
            return self._interpret_intercept(estimate)
        if sentence := self._interpret_formula_term(term):
            return sentence
        if len(term.parts) > 1:
            return self._interpret_interaction(term)
        ((name, index),) = term.parts
        variable = self._variables[name]
        if isinstance(variable, CategoricalVariable):
            return self._interpret_level(name, variable, index, estimate)
        basis = self.analysis.fit.model_frame.design.polynomials.get(name)
        if basis is None or basis.degree > 1:
            return f"Part of a curve in {self._quote_name(name)}. Read the whole curve from its effect plot."
        step_text, step = self._choose_step(name, variable)
        return f"{step_text}{self._describe_partners(name)}, {self._describe_change(estimate * step)}."

    @property
    def _variables(self) -> dict[str, Variable]:
        return self.analysis.fit.model_frame.design.variables

    def _interpret_formula_term(self, term: Term) -> str | None:
        """Return the sentence for a `term` whose coefficient is not a slope, a contrast or a difference of those."""
        design = self.analysis.fit.model_frame.design
        keys = [key for key, _ in term.parts]
        columns = design.list_columns(*keys)
        names = format_list(map(self._quote_name, columns))
        other_keys = [key for key in design.encoders if key not in keys]
        is_shared = not set(columns).isdisjoint(design.list_columns(*other_keys))
        is_derived = not set(keys) <= self._variables.keys()
        if len(keys) == 1 and not is_derived and not is_shared:
            return None
        if len(keys) == 1 and len(columns) == 1 and isinstance(design.encoders[keys[0]].variable, NumericVariable):
            return f"Part of a curve in {names}. Read the whole curve from its effect plot."
        all_parts = {frozenset(other.parts) for other in design.terms}
        has_margins = all(frozenset(term.parts) - {part} in all_parts for part in term.parts)
        is_linear = all(index == 1 for key, index in term.parts if key in design.polynomials)
        if has_margins and is_linear and not is_derived and not is_shared:
            return None
        return f"Part of the effect of {names}. Read the whole effect from its effect plot."

    def _interpret_intercept(self, estimate: float) -> str:
        value = self._describe_value(estimate)
        if not self._variables:
            return f"For every row, {value}."
        if not self._variables.keys() >= self.analysis.fit.model_frame.design.encoders.keys():
            return f"With every other term at 0, {value}."
        sentence = f"With {self._describe_reference(list(self._variables))}, {value}."
        numeric = [variable for variable in self._variables.values() if isinstance(variable, NumericVariable)]
        if any(not variable.low <= 0 <= variable.high for variable in numeric):
            return f"{sentence} No row is like that, so it only anchors the equation."
        return sentence

    def _interpret_interaction(self, term: Term) -> str:
        polynomials = self.analysis.fit.model_frame.design.polynomials
        first, *others = sorted(term.parts, key=lambda part: part[0] not in polynomials)
        name, _ = first
        subject = (
            f"slope of {self._quote_name(name)}" if name in polynomials else f"effect {self._describe_part(first)}"
        )
        return f"How much the {subject} differs {' and '.join(map(self._describe_part, others))}."

    def _interpret_level(self, name: str, variable: CategoricalVariable, index: int, estimate: float) -> str:
        condition = f"Where {self._quote_name(name)} is {variable.levels[index]}"
        # Without an intercept, the first categorical predictor has a term for every level, and so no baseline.
        has_baseline = all(term.parts != ((name, 0),) for term in self.analysis.fit.model_frame.design.terms)
        if has_baseline:
            change = self._describe_change(estimate)
            return f"{condition} rather than {variable.levels[0]}{self._describe_partners(name)}, {change}."
        others = [other for other in self._variables if other != name]
        if others:
            condition += f", with {self._describe_reference(others)}"
        return f"{condition}, {self._describe_value(estimate)}."

    def _choose_step(self, name: str, variable: NumericVariable) -> tuple[str, float]:
        """Return a change in `variable` that is within its range, as text and on the scale of its term."""
        label = self._quote_name(name)
        if variable.logged:
            return f"For each 10% rise in {label}", _LOGGED_PREDICTOR_STEP
        if variable.is_date:
            return f"For each extra day of {label}", 1
        values = self.analysis.fit.model_frame.values[name]
        if is_indicator(values):
            return f"Where {label} is 1 rather than 0", 1
        if self.analysis.table.get_unit(name):
            label = format_column_title(self.analysis.table, name)
        value_range = variable.high - variable.low
        if 0 < value_range <= 1 and (values % 1).any():  # As for a proportion, a step of 1 would exceed the range.
            step = 10.0 ** math.floor(math.log10(value_range) - math.log10(2))
            return f"For each extra {format_number(step)} of {label}", step
        return f"For each extra unit of {label}", 1

    def _describe_change(self, change: float) -> str:
        subject = self.equation.subject
        direction = "lower" if change < 0 else "higher"
        if not self.equation.is_multiplicative:
            return f"{subject} {format_quantity(abs(change), self._target_unit, 3)} {direction}"
        if abs(change) > 1:
            return f"{subject} {'divided' if change < 0 else 'multiplied'} by {_format_exponential(abs(change))}"
        return f"{subject} {format_number(100 * abs(math.expm1(change)), 3)}% {direction}"

    def _describe_value(self, value: float) -> str:
        if self.equation.is_multiplicative:
            return f"{self.equation.subject} {_format_exponential(value)}"
        return f"{self.equation.subject} {format_quantity(value, self._target_unit)}"

    def _describe_part(self, part: TermPart) -> str:
        name, index = part
        variable = self._variables[name]
        if isinstance(variable, CategoricalVariable):
            return f"where {self._quote_name(name)} is {variable.levels[index]}"
        return f"for each extra unit of {variable.label}"

    def _describe_partners(self, name: str) -> str:
        partners = list_interaction_partners(self.analysis.fit, name)
        return f", with {self._describe_reference(partners)}" if partners else ""

    def _describe_reference(self, names: list[str]) -> str:
        """Return the values of the predictors `names` at which their terms are 0."""
        has_derived_terms = not self._variables.keys() >= self.analysis.fit.model_frame.design.encoders.keys()
        if len(names) > _MAX_LISTED_PREDICTORS or has_derived_terms:
            return "every other term at 0"
        return format_list(
            f"{self._quote_name(name)} at {_get_reference_value(self._variables[name])}" for name in names
        )

    def _quote_name(self, name: str) -> str:
        return quote_column(self.analysis.table, name)

    @property
    def _target_unit(self) -> str:
        return self.analysis.table.get_unit(self.analysis.fit.model_frame.target)


def _get_reference_value(variable: Variable) -> object:
    if isinstance(variable, CategoricalVariable):
        return variable.levels[0]
    if variable.logged:
        return 1
    return "1970-01-01" if variable.is_date else 0


def _format_exponential(exponent: float) -> str:
    if abs(exponent) < _MAX_EXPONENT:
        return format_number(math.exp(exponent), 3)
    return f"exp({format_number(exponent)})"
