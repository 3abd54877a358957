"""The result of a check, and the rule that maps a p-value and an effect size to a verdict."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

# Plain strings rather than an enum: users print `Check` objects.
type Verdict = Literal["fine", "caution", "problem", "unchecked"]

# Six checks at this level have a family-wise false alarm rate of about 5%.
SIGNIFICANCE_LEVEL = 0.01

MIN_RESIDUAL_DF = 6  # For the spread, normality and autocorrelation tests, whose null distributions are approximate.
TOO_FEW_ROWS_REASON = "there are too few rows"
CHECK_TITLES = frozendict(
    curvature="Curvature",
    spread="Spread",
    groups="Groups",
    influence="Influence",
    autocorrelation="Time",
    normality="Normality",
)
GENERALIZED_CHECK_TITLES = frozendict(overdispersion="Overdispersion", zeros="Zeros")


@dataclass(frozen=True)
class Remedy:
    """A suggested model change. `changes` are keywords for `regcore.fit`, applied as `keywords | changes`."""

    label: str
    changes: Mapping[str, Any]


@dataclass(frozen=True)
class Check:
    """The result of one check.

    `test` names `statistic`, and `measure` names `effect`. `rows` are the index labels of the flagged rows.
    """

    name: str
    verdict: Verdict
    sentence: str
    test: str = ""
    statistic: float = math.nan
    p_value: float = math.nan
    measure: str = ""
    effect: float = math.nan
    remedies: tuple[Remedy, ...] = ()
    rows: tuple[Hashable, ...] = ()

    @property
    def title(self) -> str:
        return f"{(CHECK_TITLES | GENERALIZED_CHECK_TITLES)[self.name]} check"

    @property
    def alarm(self) -> bool:
        return self.verdict in ("caution", "problem")


@dataclass(frozen=True)
class EffectThresholds:
    """The smallest effect sizes that are reported as a caution and as a problem."""

    caution: float
    problem: float


# For the fraction of the residual sum of squares that an added term removes.
RSS_FRACTION_THRESHOLDS = EffectThresholds(caution=0.02, problem=0.15)


def classify_severity(p_value: float, effect_size: float, thresholds: EffectThresholds) -> Verdict:
    """Return "fine" unless `p_value` < SIGNIFICANCE_LEVEL and `effect_size` reaches `thresholds.caution`."""
    if not (p_value < SIGNIFICANCE_LEVEL and effect_size >= thresholds.caution):
        return "fine"
    return "problem" if effect_size >= thresholds.problem else "caution"


def describe_passed_check(p_value: float, pattern: str) -> str:
    """Return the sentence for a "fine" verdict on `pattern`, which says whether `p_value` is significant."""
    if p_value < SIGNIFICANCE_LEVEL:
        return f"The residuals show {pattern}, but too little to matter."
    return f"There is no clear sign of {pattern}."


def build_skipped_check(name: str, reason: str) -> Check:
    """Return an "unchecked" result for the check `name`, whose sentence gives `reason`."""
    return Check(name, "unchecked", f"This cannot be checked: {reason}.")
