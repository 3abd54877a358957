"""The polynomial lesson in Dash, tuned for speed: NumPy refits during a drag. Usage: `python dash_app.py PORT`."""

import sys

import dash
import numpy as np
from plotly.graph_objects import Figure, Scatter

X = np.linspace(0, 1, 25)
Y = np.sin(2 * np.pi * X) + np.random.default_rng(7).normal(scale=0.25, size=len(X))
X_GRID = np.linspace(0, 1, 300)
GRAPH_IDS = ("fit", "residuals")


def build_figures(degree: int) -> list[Figure]:
    """Return the fit and residual figures for a polynomial of `degree`."""
    polynomial = np.polynomial.Legendre.fit(X, Y, degree)
    fitted = polynomial(X)
    fit_traces = [Scatter(x=X, y=Y, mode="markers"), Scatter(x=X_GRID, y=polynomial(X_GRID), mode="lines")]
    return [Figure(fit_traces), Figure(Scatter(x=fitted, y=Y - fitted, mode="markers"))]


if __name__ == "__main__":
    app = dash.Dash()
    slider = dash.dcc.Slider(min=1, max=15, step=1, value=1, id="slider", updatemode="drag")
    app.layout = [slider, *(dash.dcc.Graph(id=graph_id) for graph_id in GRAPH_IDS)]
    outputs = [dash.Output(graph_id, "figure") for graph_id in GRAPH_IDS]
    app.callback(outputs, dash.Input("slider", "value"))(build_figures)
    app.run(host="127.0.0.1", port=int(sys.argv[1]))
