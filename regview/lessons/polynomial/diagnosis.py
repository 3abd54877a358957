"""The sentence that calls a polynomial underfitted or overfitted, if its validation rows support that."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regcore.degrees import NestedPolynomialFits, fit_degrees
from regcore.formatting import format_count
from regcore.linalg.arrays import FloatArray
from regview.formatting import format_number, format_percent
from regview.lessons.common import MIN_VALIDATION_ROW_COUNT, is_clearly_worse
from regview.lessons.polynomial.view_model import PolynomialViewModel

_TIE_RATIO = 1.15  # Errors within this factor of each other are described as equivalent.
# An overfitted curve can have one huge error, which inflates the standard error as much as the mean.
_OVERFITTING_RATIO = 3


@dataclass(frozen=True, eq=False)
class FitDiagnosis:
    """Compares the `fits` to the training rows of `model`, which have the ridge `penalty`, on its validation rows."""

    model: PolynomialViewModel
    fits: NestedPolynomialFits
    penalty: float

    def describe_degree(self, degree: int) -> str:
        """Return the sentence for the fit of `degree`."""
        errors = self._validation_mse
        if len(errors) == 1:
            return "The training rows share one x, so only a constant can be fitted. Add a point somewhere else."
        row_count = len(self.model.validation[0])
        if row_count < MIN_VALIDATION_ROW_COUNT:
            return (
                f"Degree {degree} has a validation error of {format_number(errors[degree], 3)}, from only "
                f"{format_count(row_count, 'row')}: too few to rank the degrees. Cross-validation checks on more."
            )
        if degree and self._excess_penalty_clause:
            return (
                f"Underfitting: λ = {format_number(self.penalty)} shrinks the coefficients too far. The validation "
                f"error is {format_number(errors[degree], 3)}, {self._excess_penalty_clause}. Lower λ."
            )
        if errors[degree] <= _TIE_RATIO * errors[self._best_degree] and not self._excess_penalty_clause:
            return self._describe_near_best(degree)
        return self._describe_inferior(degree)

    @cached_property
    def _squared_errors(self) -> FloatArray:
        return self._compute_squared_errors(self.fits)

    @cached_property
    def _validation_mse(self) -> FloatArray:
        return self.fits.compute_mse(*self.model.validation)

    @cached_property
    def _best_degree(self) -> int:
        return int(np.nanargmin(self._validation_mse))

    @cached_property
    def _excess_penalty_clause(self) -> str:
        """The comparison with the best unpenalized fit if that clearly beats every penalized one. Otherwise empty."""
        if not self.penalty:
            return ""
        unpenalized = fit_degrees(self.model.train.x, self.model.train.y)
        errors = unpenalized.compute_mse(*self.model.validation)
        degree = int(np.nanargmin(errors))
        best = self._best_degree
        if self._validation_mse[best] <= _TIE_RATIO * errors[degree]:
            return ""
        if not is_clearly_worse(self._squared_errors[best], self._compute_squared_errors(unpenalized)[degree]):
            return ""
        return f"against {format_number(errors[degree], 3)} at degree {degree} with no penalty"

    def _compute_squared_errors(self, fits: NestedPolynomialFits) -> FloatArray:
        """Return the squared validation errors of `fits`, with shape (degrees, rows)."""
        x, y = self.model.validation
        with np.errstate(over="ignore"):
            return (y - fits.predict(x)) ** 2

    def _describe_near_best(self, degree: int) -> str:
        errors = self._validation_mse
        best = self._best_degree
        ranking = "the lowest validation error" if degree == best else "a validation error close to the lowest"
        penalty_clause = f" at λ = {format_number(self.penalty)}" if self.penalty else ""
        simplest = int(np.argmax(errors <= _TIE_RATIO * errors[best]))
        if not degree:
            alternative = "A constant is hard to beat here."
        elif simplest < degree:
            alternative = f"Degree {simplest} does about as well with fewer coefficients."
        else:
            alternative = f"Every simpler degree is over {format_percent(_TIE_RATIO - 1)} above the lowest."
        return f"Degree {degree} has {ranking}{penalty_clause}. {alternative}"

    def _describe_inferior(self, degree: int) -> str:
        errors = self._validation_mse
        training_mse = self.fits.mse
        best = self._best_degree
        reference = self._excess_penalty_clause or f"against {format_number(errors[best], 3)} at degree {best}"
        comparison = f"{format_number(errors[degree], 3)}, {reference}"
        is_clear = is_clearly_worse(self._squared_errors[degree], self._squared_errors[best])
        if self._excess_penalty_clause:
            return f"Underfitting: a constant has a validation error of {comparison}. Raise the degree and lower λ."
        if degree < best and is_clear and training_mse[degree] > _TIE_RATIO * training_mse[best]:
            return (
                f"Underfitting: degree {degree} is too stiff to follow the pattern. "
                f"Its validation error is {comparison}. Raise the degree."
            )
        is_far_worse = errors[degree] > _OVERFITTING_RATIO * errors[best]
        if degree > best and (is_clear or is_far_worse) and training_mse[degree] < training_mse[best]:
            return (
                f"Overfitting: degree {degree} has a training error of {format_number(training_mse[degree], 3)}, "
                f"but its extra bends do not carry over to new rows. Its validation error is {comparison}."
            )
        sentence = f"Degree {degree} has a validation error of {comparison}."
        if is_clear:
            return sentence
        return f"{sentence} On {len(self.model.validation[0]):,} validation rows, that gap could be chance."
