"""The view that bins a numeric target into classes."""

from regcore.binning import bin_target
from regview.figures import marks
from regview.figures.axes import build_axis, build_figure, format_axis_title
from regview.figures.common import build_data_trace, build_histogram, build_scatter_figure
from regview.figures.palette import FIT_STYLE, REFERENCE_STYLE, RESIDUAL_STYLE
from regview.formatting import format_number, format_quantity
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame

MAX_CLASS_COUNT = 30


def build_binning_frames(sample: Sample) -> FrameFunction:
    """Return frames of the target in `sample`, by the number of classes."""
    unit = sample.get_unit(sample.target)
    x_range = sample.get_range(sample.predictor)
    binnings = {class_count: bin_target(sample.y, class_count) for class_count in range(2, MAX_CLASS_COUNT + 1)}
    errors = [binned.rmse for binned in binnings.values()]
    max_bin_count = max(binned.counts.max() for binned in binnings.values())
    data_trace = build_data_trace(sample, size=6)
    error_curve = marks.build_line("Rounding error", list(binnings), errors, RESIDUAL_STYLE, width=2, legend=False)
    class_axis = build_axis("Classes", (1, MAX_CLASS_COUNT + 1))
    error_axis = build_axis(format_axis_title("RMSE", unit), (0, 1.15 * max(errors)))
    target_axis = sample.build_axis(sample.target)
    count_axis = build_axis("Rows", (0, 1.1 * max_bin_count))

    def build_frame(class_count: float) -> ViewFrame:
        binned = binnings[int(class_count)]
        min_bin_count = int(binned.counts.min())
        traces = [
            marks.build_lines("Class edges", x_range, binned.edges[:, None], REFERENCE_STYLE),
            marks.build_vertical_segments(
                "To the middle of its class", sample.x, sample.y, binned.rounded, opacity=0.7
            ),
            data_trace,
        ]
        marker = marks.build_marker("Now", class_count, binned.rmse, RESIDUAL_STYLE, symbol="circle", legend=False)
        histogram = build_histogram("Rows", binned.counts, binned.edges, legend=False)
        figures = [
            build_scatter_figure("A number, cut into classes", sample, traces),
            build_figure("Few classes lose detail", [error_curve, marker], class_axis, error_axis),
            build_figure("Many classes have few rows", [histogram], target_axis, count_axis),
        ]
        readouts = [
            Readout("Rounding RMSE", binned.rmse, RESIDUAL_STYLE),
            Readout("Class width", binned.width),
            Readout("Smallest class", min_bin_count, FIT_STYLE),
            Readout("Empty classes", int((binned.counts == 0).sum()), FIT_STYLE),
        ]
        sentence = (
            f"Classification treats values up to {format_quantity(binned.width, unit, 3)} apart as equal, "
            f"so even the right class's middle has an RMSE of {format_number(binned.rmse, 3)}. "
            f"The smallest class has {min_bin_count} of the {len(sample.y)} rows to learn from."
        )
        return ViewFrame(figures, readouts, sentence)

    return build_frame
