"""Data generator: choose a mean function, add noise, and measure the error of the best possible prediction."""

from regcore.teaching.generator import FIELD_BOUNDS, GeneratorSpec, NoiseKind, generate_dataset
from regview.lessons.context import LessonContext
from regview.lessons.controls import bind_x_drag, bind_xy_drag
from regview.lessons.data import explanations
from regview.lessons.data.conditional_mean import build_slice_view
from regview.lessons.data.signal_and_noise import build_sample_view
from regview.lessons.data.traces import compute_y_range
from regview.state.controls import make_round_steps, make_steps
lazy from regview.widgets.navigation import render_app

SHAPE_LABELS = {"line": "Line", "quadratic": "Quadratic", "sine": "Sine", "decay": "Exponential decay", "step": "Step"}
NOISE_LABELS = {
    NoiseKind.GAUSSIAN.value: "Gaussian",
    NoiseKind.HEAVY_TAILED.value: "Heavy-tailed",
    NoiseKind.FUNNEL.value: "Funnel",
    NoiseKind.AUTOCORRELATED.value: "Autocorrelated",
}


def define_view(lesson: LessonContext, view: str) -> None:
    defaults = GeneratorSpec()
    shape = lesson.toolbar.add_menu("shape", "Truth", SHAPE_LABELS)
    noise_kind = lesson.toolbar.add_menu("kind", "Noise", NOISE_LABELS)
    show_truth = lesson.toolbar.add_toggle("truth", "Show the truth", True)
    seed = lesson.options.add_seed_input(defaults.seed)
    noise_sd = lesson.add_slider(
        "noise", "Noise", make_steps(*FIELD_BOUNDS["noise_sd"], 0.1), defaults.noise_sd, unit="std. dev."
    )
    row_count = lesson.add_slider(
        "n", "Sample size", make_steps(*FIELD_BOUNDS["row_count"], 5), defaults.row_count, discrete=True
    )
    x_max = lesson.add_slider("width", "Range of x", make_steps(*FIELD_BOUNDS["x_max"], 0.5), defaults.x_max)
    group_count = lesson.add_slider(
        "groups", "Groups", make_steps(*FIELD_BOUNDS["group_count"], 1), defaults.group_count, discrete=True
    )
    outlier_percent = lesson.add_slider(
        "outliers", "Outliers", make_steps(0, 100 * FIELD_BOUNDS["outlier_rate"][1], 1), 0, unit="% of rows"
    )

    def build_spec() -> GeneratorSpec:
        return GeneratorSpec(
            shape=shape,
            noise_kind=noise_kind,
            noise_sd=noise_sd.value,
            row_count=int(row_count.value),
            x_max=x_max.value,
            group_count=int(group_count.value),
            outlier_rate=outlier_percent.value / 100,
            seed=seed,
        )

    slice_x = lesson.add_slider("at", "Slice at x", make_steps(0, x_max.value, 0.1), 5)
    guess = lesson.add_slider("guess", "Your guess", make_round_steps(compute_y_range(build_spec()), 200), 8)
    if view == "sample":
        show_averages = lesson.toolbar.add_toggle("averages", "Local averages")
        lesson.show_live_view(
            lambda: build_sample_view(build_spec(), show_truth=show_truth, show_averages=show_averages),
            primary_slider=noise_sd,
            sliders=[row_count],
            collapsed_sliders=[x_max, group_count, outlier_percent],
        )
    else:
        lesson.show_live_view(
            lambda: build_slice_view(build_spec(), slice_x.value, guess.value, show_truth=show_truth),
            primary_slider=noise_sd,
            sliders=[slice_x, guess],
            collapsed_sliders=[row_count, x_max, group_count, outlier_percent],
            drag_handlers={"guess": bind_xy_drag(slice_x, guess), "loss": bind_x_drag(guess)},
        )

    spec = build_spec()  # `show_live_view` has applied any pending slider events.
    lesson.publish_generator_spec(spec)
    lesson.show_credit(
        f"Drawn with seed {seed}. To use these data in another lesson, choose “From the data generator” there."
    )
    lesson.options.add_csv_download(
        "Download as CSV", "generated.csv", lambda: generate_dataset(spec).frame.to_csv(index=False)
    )
    lesson.show_explanation(
        lambda: (
            explanations.render_model_math(spec)
            if view == "sample"
            else explanations.render_slice_math(spec, slice_x.value, guess.value)
        ),
        lambda: explanations.render_risk_script(spec, slice_x.value, guess.value),
    )


if __name__ == "__main__":
    render_app()
