"""The views that vary one predictor and hold the others: all methods' predictions, and the hurdle model's factors."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from regcore.amounts import AmountModels
from regcore.formatting import format_count, format_list
from regcore.linalg.arrays import BoolArray, FloatArray
from regview.figures import marks
from regview.figures.axes import Axis, AxisRange, build_axis, build_figure
from regview.figures.common import build_infeasible_region, build_x_handle
from regview.figures.marks import Trace
from regview.figures.palette import RESIDUAL_STYLE
from regview.formatting import format_number, format_percent, format_quantity
from regview.lessons.rainfall.methods import (
    METHOD_LABELS,
    METHOD_STYLES,
    Wording,
    append_target_unit,
    collect_notes,
    get_wording,
)
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame

# Shortened so that the legend fits on one line in presentation mode.
_LEGEND_LABELS = METHOD_LABELS | {"plain": "Log", "smeared": "Smeared"}


@dataclass(frozen=True, eq=False)
class PredictionProfile:
    """The predictions of `models` as `predictor` takes `x_positions`, with the other predictors at `held_values`."""

    sample: Sample
    models: AmountModels
    predictor: str
    x_positions: list[float]
    held_values: Mapping[str, float]

    @cached_property
    def curves(self) -> dict[str, FloatArray]:
        return self._predict_rows(self.x_positions)

    @cached_property
    def y_range(self) -> AxisRange:
        """Extends below zero, and omits the rare largest values, which would flatten every curve."""
        y = self.sample.y
        top = 1.08 * float(min(y.max(), 1.5 * np.quantile(y, 0.98)) or y.max()) or 1.0
        return -0.3 * top, top

    def predict_at(self, x: float) -> dict[str, float]:
        """Return each method's prediction and the hurdle model's factors at `x`."""
        if x in self.x_positions:
            index = self.x_positions.index(x)
            return {name: float(values[index]) for name, values in self.curves.items()}
        return {name: values.item() for name, values in self._predict_rows([x]).items()}

    def build_points(self, name: str, y: FloatArray, mask: BoolArray | None = None, legend: bool = True) -> Trace:
        """Return a trace called `name` of `y` against the varied predictor, for the rows in `mask`, with a `legend` entry."""
        rows = slice(None) if mask is None else mask
        return marks.build_points(name, self.sample.get_column(self.predictor)[rows], y[rows], size=5, legend=legend)

    def _predict_rows(self, x_values: list[float]) -> dict[str, FloatArray]:
        return self.models.predict(pd.DataFrame({self.predictor: x_values, **self.held_values}))


@dataclass(frozen=True)
class _FactorPanel:
    """One figure of the hurdle view. `key` selects its curve from `PredictionProfile.curves`."""

    key: str
    title: str
    curve_name: str
    points: Trace
    y_axis: Axis


def build_prediction_frames(profile: PredictionProfile) -> FrameFunction:
    """Return frames by x of every method's curve in `profile`, and a bar for each prediction."""
    sample = profile.sample
    wording = get_wording(sample)
    bottom, top = profile.y_range
    unit = sample.get_unit(sample.target)
    notes = collect_notes(sample, profile.models)

    x_axis = sample.build_axis(profile.predictor)
    y_axis = sample.build_axis(sample.target, profile.y_range)
    hint = _format_hint(profile)
    static_traces = [
        build_infeasible_region(x_axis["range"], (bottom, 0)),
        marks.build_labels("Warning", [np.quantile(x_axis["range"], 0.8)], [bottom], ["Impossible"], RESIDUAL_STYLE),
        profile.build_points(f"{wording.row.capitalize()}s", sample.y, legend=False),
        *(
            marks.build_line(label, profile.x_positions, profile.curves[method], METHOD_STYLES[method], width=2.5)
            for method, label in _LEGEND_LABELS.items()
        ),
    ]

    method_count = len(METHOD_LABELS)
    bar_y = -np.arange(float(method_count))
    method_axis = build_axis("", (0.7 - method_count, 0.8), showticklabels=False, showgrid=False, showline=False)
    prediction_axis = build_axis(append_target_unit("Prediction", sample), profile.y_range)
    negative_region = build_infeasible_region((bottom, 0), method_axis["range"])
    captions = marks.build_labels(
        "Methods", [0.95 * bottom] * method_count, bar_y + 0.42, _list_captions(wording), position="middle right"
    )

    def build_frame(x: float) -> ViewFrame:
        current = profile.predict_at(x)
        predictions = {method: current[method] for method in METHOD_LABELS}
        bars = [
            marks.build_rectangles(
                METHOD_LABELS[method],
                (0, value),
                (y - 0.17, y + 0.17),
                METHOD_STYLES[method],
                fill_opacity=0.6,
                legend=False,
            )
            for (method, value), y in zip(predictions.items(), bar_y, strict=True)
        ]
        label_x = np.nan_to_num(list(predictions.values())).clip(0, 0.75 * top)
        labels = [f" {format_number(value, 3)}" for value in predictions.values()]
        value_labels = marks.build_labels("Values", label_x, bar_y, labels, position="middle right")
        curve_traces = [*static_traces, *build_x_handle(x, profile.y_range)]
        bar_traces = [negative_region, *bars, captions, value_labels]
        figures = [
            build_figure("Five ways to predict", curve_traces, x_axis, y_axis, hint=hint),
            build_figure("Their predictions here", bar_traces, prediction_axis, method_axis, margin={"l": 8}),
        ]
        readouts = [
            Readout(METHOD_LABELS[method], predictions[method], METHOD_STYLES[method])
            for method in ("ols", "tweedie", "hurdle")
        ]
        readouts.append(_build_probability_readout(wording, current["probability"]))
        x_text = sample.format_position(profile.predictor, x)
        sentence = f"At {profile.predictor} {x_text}, {_describe_predictions(predictions, unit, top)}"
        return ViewFrame(figures, readouts, sentence, notes)

    return build_frame


def build_hurdle_frames(profile: PredictionProfile) -> FrameFunction:
    """Return frames by x of the hurdle model in `profile`: its probability, its conditional mean and their product."""
    sample = profile.sample
    wording = get_wording(sample)
    style = METHOD_STYLES["hurdle"]
    unit = sample.get_unit(sample.target)
    x_axis = sample.build_axis(profile.predictor)
    panels = _list_factor_panels(profile, wording)
    curves = [
        marks.build_line(panel.curve_name, profile.x_positions, profile.curves[panel.key], style, dash="solid")
        for panel in panels
    ]
    notes = collect_notes(sample, profile.models)

    def build_frame(x: float) -> ViewFrame:
        current = profile.predict_at(x)
        figures = []
        for panel, curve in zip(panels, curves, strict=True):
            handle_y = min(current[panel.key], panel.y_axis["range"][1])
            handle = marks.build_drag_handle("Predict at", [x], [handle_y], drag_id="x_handle", drag_axes="x")
            figures.append(build_figure(panel.title, [panel.points, curve, handle], x_axis, panel.y_axis))
        readouts = [
            _build_probability_readout(wording, current["probability"]),
            Readout(f"Mean if {wording.nonzero}", current["amount"], style),
            Readout("Two-part", current["hurdle"], style),
        ]
        return ViewFrame(figures, readouts, _describe_factors(current, wording, unit), notes, equal_widths=True)

    return build_frame


def _list_factor_panels(profile: PredictionProfile, wording: Wording) -> list[_FactorPanel]:
    y = profile.sample.y
    is_nonzero = y > 0
    top = profile.y_range[1]
    probability_axis = build_axis("Probability", (-0.04, 1.04))
    amount_axis = profile.sample.build_axis(profile.sample.target, (-0.04 * top, top))
    indicators = profile.build_points(f"All {wording.row}s", is_nonzero.astype(float))
    nonzero_points = profile.build_points(f"{wording.nonzero.capitalize()} {wording.row}s", y, is_nonzero)
    all_points = profile.build_points(f"All {wording.row}s", y)
    return [
        _FactorPanel("probability", wording.probability_label, "Logistic fit", indicators, probability_axis),
        _FactorPanel("amount", f"× mean if {wording.nonzero}", "Gamma fit", nonzero_points, amount_axis),
        _FactorPanel("hurdle", "= mean overall", "Two-part", all_points, amount_axis),
    ]


def _build_probability_readout(wording: Wording, probability: float) -> Readout:
    return Readout(wording.probability_label, format_percent(probability, 1), METHOD_STYLES["hurdle"])


def _list_captions(wording: Wording) -> list[str]:
    summaries = {
        "ols": f"fit {wording.target} itself",
        "plain": f"fit log(1 + {wording.target}), undo it",
        "smeared": "the same, scaled up",
        "tweedie": "fit the log of the mean",
        "hurdle": f"chance × mean if {wording.nonzero}",
    }
    return [f"{label}: {summaries[method]}" for method, label in METHOD_LABELS.items()]


def _format_hint(profile: PredictionProfile) -> str:
    clipped_count = int((profile.sample.y > profile.y_range[1]).sum())
    if clipped_count:
        return f"Above the chart: {format_count(clipped_count, get_wording(profile.sample).row)}."
    return "Curves hold the other sliders fixed." if profile.held_values else ""


def _describe_predictions(predictions: Mapping[str, float], unit: str, y_max: float) -> str:
    defined = {METHOD_LABELS[method]: value for method, value in predictions.items() if not np.isnan(value)}
    if not defined:
        return "no model has a prediction."
    highest_label = max(defined, key=lambda label: defined[label])
    summary = (
        f"the predictions run from {format_number(min(defined.values()), 3)} "
        f"to {format_quantity(defined[highest_label], unit, 3)}."
    )
    negative_labels = [f"“{label}”" for label, value in defined.items() if value < 0]
    if negative_labels:
        verb = "is" if len(negative_labels) == 1 else "are"
        return (
            f"{summary} {format_list(negative_labels)} {verb} below zero, which is impossible. "
            "Tweedie and two-part never are."
        )
    if defined[highest_label] > y_max:
        return f"{summary} “{highest_label}” runs off the chart: a positive prediction can still be a wild one."
    return f"{summary} All are possible here. Move the sliders to see whether any model goes below zero."


def _describe_factors(predictions: Mapping[str, float], wording: Wording, unit: str) -> str:
    if np.isnan(predictions["probability"] * predictions["amount"]):
        return "These data do not determine both parts here."
    return (
        f"A {wording.row} like this is {wording.nonzero} {format_percent(predictions['probability'], 1)} of the time, "
        f"and averages {format_quantity(predictions['amount'], unit, 3)} when it is. "
        f"So such {wording.row}s average {format_quantity(predictions['hurdle'], unit, 3)} overall. "
        "Neither factor can be negative."
    )
