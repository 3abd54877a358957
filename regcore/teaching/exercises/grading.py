"""Grades a typed answer. The text is matched against number patterns and never evaluated."""

import math
import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal

from regcore.errors import DataError
from regcore.reading.patterns import DECIMAL_COMMA_NUMBER, DECIMAL_POINT_NUMBER
from regcore.teaching.exercises.exercise import Exercise

MAX_ANSWER_LENGTH = 40

_INTERMEDIATE_ROUNDING_TOLERANCE = 0.005  # Relative. Allows for rounded steps if the answer has over two decimals.
_FLOAT_TOLERANCE = 1e-9  # Absolute. Absorbs floating-point error in answers, which are all of moderate size.
_MIXED_NUMBER = re.compile(r"([-+]?)([0-9]+) ([0-9]+) ?/ ?([1-9][0-9]*)")
_VULGAR_FRACTION = re.compile("[¼-¾⅐-⅞]")
_SUPERSCRIPT_DIGIT = re.compile("[⁰¹²³⁴-⁹]")
_LARGE_EXPONENT = re.compile("[eE][-+]?[0-9]{3}")
_TO_ASCII_OPERATORS = str.maketrans("−–⁄", "--/")
# Each is a pattern, its thousands separator and its decimal separator.
_NUMBER_FORMATS = ((DECIMAL_POINT_NUMBER, ",", "."), (DECIMAL_COMMA_NUMBER, ".", ","))


@dataclass(frozen=True)
class Grade:
    """`slip` names the common mistake that produces an incorrect answer, if one does."""

    is_correct: bool
    slip: str | None = None


@dataclass(frozen=True)
class _ParsedNumber:
    """One interpretation of typed text. `rounding_error` bounds its distance from the unrounded value."""

    value: float
    rounding_error: float = 0.0

    def is_close_to(self, expected: float) -> bool:
        tolerance = self.rounding_error
        if not math.isclose(expected, round(expected, 2), abs_tol=_FLOAT_TOLERANCE):
            tolerance = max(tolerance, _INTERMEDIATE_ROUNDING_TOLERANCE * abs(expected))
        return abs(self.value - expected) <= tolerance + _FLOAT_TOLERANCE


def grade_answer(exercise: Exercise, text: str) -> Grade:
    """Grade `text`, a decimal with a point or comma, a fraction or a percentage, against `exercise`.

    Ambiguous text such as "1,250" is correct if either interpretation is. Any other text raises a `DataError`.
    """
    candidates = _parse_answer(text)
    if not candidates:
        raise DataError("Type one number, such as 1.6, 1,6, 8/5 or 160%.")
    if any(candidate.is_close_to(exercise.answer) for candidate in candidates):
        return Grade(is_correct=True)
    for slip, value in exercise.slips.items():
        if any(candidate.is_close_to(value) for candidate in candidates):
            return Grade(is_correct=False, slip=slip)
    return Grade(is_correct=False)


def _parse_answer(text: str) -> list[_ParsedNumber]:
    """Return every interpretation of `text` as one number."""
    if len(text) > MAX_ANSWER_LENGTH or _SUPERSCRIPT_DIGIT.search(text):  # Normalization would turn 3² into 32.
        return []
    text = unicodedata.normalize("NFKC", _VULGAR_FRACTION.sub(r" \g<0>", text))
    text = " ".join(text.translate(_TO_ASCII_OPERATORS).split()).replace("- ", "-")
    if text.endswith("%"):
        return [_infer_precision(number.scaleb(-2)) for number in _parse_decimals(text[:-1])]
    if mixed_number := _MIXED_NUMBER.fullmatch(text):
        sign, integer_part, numerator, denominator = mixed_number.groups()
        magnitude = int(integer_part) + int(numerator) / int(denominator)
        return [_ParsedNumber(-magnitude if sign == "-" else magnitude)]
    if "/" in text:
        numerators, denominators = map(_parse_decimals, text.split("/", 1))
        return [_ParsedNumber(float(a / b)) for a in numerators for b in denominators if b != 0]
    return [_infer_precision(number) for number in _parse_decimals(text)]


def _parse_decimals(text: str) -> list[Decimal]:
    text = text.strip()
    if _LARGE_EXPONENT.search(text):  # It could overflow, and no answer is that large or that small.
        return []
    return [
        Decimal(re.sub(f"[ '{thousands_separator}]", "", text).replace(decimal_separator, "."))
        for pattern, thousands_separator, decimal_separator in _NUMBER_FORMATS
        if re.fullmatch(pattern, text)
    ]


def _infer_precision(number: Decimal) -> _ParsedNumber:
    """Treat 1.7 and 0.04 as possibly rounded. 2 and 0.3 have too few digits for that, and must be exact."""
    _, digits, exponent = number.as_tuple()
    decimal_count = -int(exponent)
    may_be_rounded = number != 0 and (decimal_count >= 2 or (decimal_count == 1 and len(digits) >= 2))
    return _ParsedNumber(float(number), 0.5 * 10.0**-decimal_count if may_be_rounded else 0.0)
