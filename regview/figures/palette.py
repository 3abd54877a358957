"""One style for each concept, on every page. Figures use the light colors, and the browser substitutes the dark ones.

The hues follow Okabe and Ito's color-blind-safe set. Styles also differ in dash and symbol.
"""

from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class TraceStyle:
    """Hex colors for the `light` and `dark` themes, with Plotly's names for a line `dash` and a marker `symbol`."""

    light: str
    dark: str
    dash: str = "solid"
    symbol: str = "circle"

    def to_rgba(self, opacity: float) -> str:
        """Return a CSS color with `opacity`, averaged over the two themes so that it suits both."""
        return f"rgba({self._mean_rgb},{opacity})"

    @cached_property
    def _mean_rgb(self) -> str:
        channels = zip(bytes.fromhex(self.light[1:]), bytes.fromhex(self.dark[1:]), strict=True)
        return ",".join(str((light + dark) // 2) for light, dark in channels)


DATA_STYLE = TraceStyle("#4a5563", "#b4bdc9")
TRUTH_STYLE = TraceStyle("#007d58", "#3ecf9e", "dash", "star")
FIT_STYLE = TraceStyle("#0a69b7", "#5cb3f5")
GUESS_STYLE = TraceStyle("#b85500", "#f5a142", "solid", "diamond")
HELD_OUT_STYLE = TraceStyle("#8a4fbf", "#c49bf0", "dot", "triangle-up")
RESIDUAL_STYLE = TraceStyle("#c2416f", "#f08aae", "solid", "x")
FOREGROUND_STYLE = TraceStyle("#1c222b", "#eceff3", "dashdot", "square")  # Labels and markers of no particular concept.
REFERENCE_STYLE = TraceStyle("#87909c", "#737d8a", "dot")  # Zero lines, contours and grid lines.
BACKGROUND_STYLE = TraceStyle("#fdfcf9", "#14171c")

# The categorical palette, for groups, predictors and alternative models.
SERIES_STYLES = (
    FIT_STYLE,
    TraceStyle("#8f6a00", "#e8c547", "dash", "square"),
    TraceStyle("#097a86", "#4fd0dc", "dashdot", "triangle-down"),
    TraceStyle("#9c3d2e", "#f0907e", "dot", "diamond"),
    TraceStyle("#4b46a8", "#a5a1f5", "longdash", "cross"),
    TraceStyle("#5f7d16", "#a9cc55", "longdashdot", "pentagon"),
)

BIAS_STYLE = SERIES_STYLES[1]  # Bias and approximation error. Variance and estimation error use FIT_STYLE.
LINEAR_BASELINE_STYLE = SERIES_STYLES[1]  # A straight line that a lesson's own model is compared with.

_ALL_STYLES = (
    DATA_STYLE,
    TRUTH_STYLE,
    GUESS_STYLE,
    HELD_OUT_STYLE,
    RESIDUAL_STYLE,
    FOREGROUND_STYLE,
    REFERENCE_STYLE,
    BACKGROUND_STYLE,
    *SERIES_STYLES,
)
LIGHT_TO_DARK_COLORS = {style.light: style.dark for style in _ALL_STYLES}


def get_series_style(index: int) -> TraceStyle:
    """Return the categorical style at `index`, cycling through the palette."""
    return SERIES_STYLES[index % len(SERIES_STYLES)]
