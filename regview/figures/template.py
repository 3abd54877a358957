"""The Plotly template of every figure, in the colors of the light theme."""

from typing import Any

from regview.figures.palette import BACKGROUND_STYLE, FOREGROUND_STYLE, REFERENCE_STYLE

_AXIS_LAYOUT = {
    "gridcolor": REFERENCE_STYLE.to_rgba(0.16),
    "linecolor": REFERENCE_STYLE.light,
    "zeroline": False,
    "showline": True,
    "exponentformat": "power",
    "minexponent": 6,
    "automargin": True,
    "title": {"standoff": 8},
}

PLOTLY_TEMPLATE: dict[str, Any] = {
    "layout": {
        "font": {"family": '"Source Sans", system-ui, sans-serif', "size": 14, "color": FOREGROUND_STYLE.light},
        "paper_bgcolor": BACKGROUND_STYLE.light,
        "plot_bgcolor": BACKGROUND_STYLE.light,
        "margin": {"l": 63, "r": 12, "t": 6, "b": 47},  # Plotly would expand smaller margins and redraw.
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": BACKGROUND_STYLE.light, "font": {"color": FOREGROUND_STYLE.light}},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "title": {"x": 0.01, "y": 0.99, "yanchor": "top"},
        "xaxis": _AXIS_LAYOUT,
        "yaxis": _AXIS_LAYOUT,
    }
}
