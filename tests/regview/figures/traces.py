"""Reads traces back from a figure."""

import plotly.graph_objects as go


def get_traces_by_name(figure):
    """Validate `figure` against Plotly's schema, and return its traces by unescaped name."""
    go.Figure(figure)
    return {trace["meta"]["label"]: trace for trace in figure["data"]}
