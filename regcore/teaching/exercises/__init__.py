"""Practice problems small enough to solve on paper: their generators, and the grading of a typed answer."""

import numpy as np

from regcore.errors import DataError
from regcore.teaching.exercises import complexity, foundations, nonlinear_models
from regcore.teaching.exercises.exercise import Exercise
from regcore.teaching.exercises.grading import MAX_ANSWER_LENGTH, Grade, grade_answer
from regcore.teaching.exercises.residual_patterns import PATTERNS, generate_fit_with_pattern

__all__ = [
    "KINDS",
    "MAX_ANSWER_LENGTH",
    "PATTERNS",
    "Exercise",
    "Grade",
    "generate_exercise",
    "generate_fit_with_pattern",
    "grade_answer",
]

# Generators by the `kind` that question files use.
KINDS = foundations.KINDS | complexity.KINDS | nonlinear_models.KINDS


def generate_exercise(kind: str, seed: int) -> Exercise:
    """Generate the exercise of `kind` for `seed`, resampling until no common mistake gives the correct answer."""
    if kind not in KINDS:
        raise DataError(f"There is no kind of problem named {kind!r}. Choose from {', '.join(KINDS)}.")
    rng = np.random.default_rng(seed)
    while True:
        exercise = KINDS[kind](rng)
        if exercise.has_distinct_results:
            return exercise
