"""The view that scales the log-odds, which changes calibration but not ranking."""

from regcore import classification
from regview.figures import marks
from regview.figures.axes import build_figure
from regview.figures.classification import build_calibration_figure
from regview.figures.palette import GUESS_STYLE
from regview.formatting import format_number
from regview.lessons.logistic.model import LogisticViewModel, build_class_traces, build_probability_axis, build_x_grid
from regview.live.frame import FrameFunction, Readout, ViewFrame


def build_calibration_frames(model: LogisticViewModel, bin_count: int) -> FrameFunction:
    """Return frames by scale factor of the calibration of `model`, in `bin_count` bins."""
    sample = model.sample
    fitted_curve = model.curve
    x_grid = build_x_grid(sample.get_range(sample.predictor))
    x_axis = sample.build_axis(sample.predictor)
    y_axis = build_probability_axis(model)
    static_traces = [
        *build_class_traces(model),
        marks.build_line(model.curve_label, x_grid, fitted_curve(x_grid), width=2),
    ]
    # A positive factor preserves both the order of the log-odds and their signs.
    static_readouts = [
        Readout("AUC", classification.auc(model.y, model.probabilities)),
        Readout("Accuracy", float(classification.confusion(model.y, model.probabilities).accuracy)),
    ]
    notes = ["These are the training rows, which flatter the curve.", *model.notes]

    def build_frame(factor: float) -> ViewFrame:
        curve = fitted_curve.scale_log_odds(factor)
        scaled_trace = marks.build_line("Stretched", x_grid, curve(x_grid), GUESS_STYLE, dash="dash")
        figures = [
            build_calibration_figure(classification.calibration(model.y, curve(sample.x), bin_count), model.positive),
            build_figure("The curve", [*static_traces, scaled_trace], x_axis, y_axis),
        ]
        loss = float(curve.compute_losses(sample.x, model.y).mean())
        readouts = [Readout("Cross-entropy", loss, GUESS_STYLE, full_width=True), *static_readouts]
        return ViewFrame(figures, readouts, _describe_scaling(model, factor), notes, equal_widths=True)

    return build_frame


def _describe_scaling(model: LogisticViewModel, factor: float) -> str:
    if factor == 1:
        return (
            f"Of the rows given 70%, about 70% should be “{model.positive}”. Each point checks one bin of rows. "
            "Stretch the log-odds to make the curve too sure or too timid."
        )
    limit = "0 and 1" if factor > 1 else "0.5"
    return (
        f"With the log-odds multiplied by {format_number(factor)}, the probabilities move toward {limit}. "
        "Their order is the same, so AUC and accuracy notice nothing. Cross-entropy does."
    )
