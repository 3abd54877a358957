"""The controls that the lesson's views share: the data, the method and the penalty."""

import math
from dataclasses import replace

from regcore.examples import quarterly_sales
from regcore.linalg.arrays import is_constant
from regcore.penalties import examples
from regview.formatting import format_number
from regview.lessons.context import LessonContext
from regview.lessons.data_selector import ExampleFactory
from regview.lessons.regularization.geometry import COEFFICIENT_SYMBOLS, MAX_CENTER, reshape_sample
from regview.lessons.regularization.penalty_positions import compute_sample_positions, make_log_positions
from regview.lessons.regularization.sampling_variation import adjust_sample
from regview.lessons.regularization.view_model import LASSO_MIX, RIDGE_MIX, Method, get_linear_dataset
from regview.lessons.sample import Sample
from regview.state.control_group import ControlGroup
from regview.state.controls import Slider, find_nearest, make_steps

DATASET_NAMES = ("diabetes", "longley", "auto")

_PAIR_KEY = "pair"
_EXAMPLES: frozendict[str, ExampleFactory] = frozendict(
    sparse=examples.generate_sparse,
    groups=examples.generate_correlated_groups,
    wide=examples.generate_wide,
    sales=quarterly_sales,
)
_METHODS_BY_URL_VALUE = frozendict(lasso=Method.LASSO, ridge=Method.RIDGE, net=Method.ELASTIC_NET)
_FIXED_MIXES = frozendict({Method.RIDGE: RIDGE_MIX, Method.LASSO: LASSO_MIX})
_MIX_POSITIONS = make_steps(0, 1, 0.05)
_UNSCALED_TARGET_SD_RANGE = (0.1, 100)
_DEFAULT_RIDGE_PENALTY = 1  # Halves the coefficient of an uncorrelated standardized predictor, in any units.


def select_many_predictors(lesson: LessonContext, default_key: str) -> Sample:
    """Declare the selector of `lesson` for any number of predictors, opening on the example `default_key`."""
    ordered_examples = {default_key: _EXAMPLES[default_key], **_EXAMPLES}
    return lesson.select_data(ordered_examples, DATASET_NAMES, predictor_count=None, name="many_data")


def select_two_predictors(lesson: LessonContext) -> Sample:
    """Declare the selector of `lesson` for exactly two predictors. A very large or small target is rescaled.

    Lasso's λ has the target's units and ridge's has none. With a target in millions, any λ that moves lasso would
    shrink ridge's constraint region to a point.
    """
    sample = lesson.select_data({_PAIR_KEY: examples.generate_two_predictors}, DATASET_NAMES, predictor_count=2)
    sd = float(sample.y.std())
    min_sd, max_sd = _UNSCALED_TARGET_SD_RANGE
    if is_constant(sample.y) or min_sd <= sd < max_sd:
        return sample
    unit = 10.0 ** math.floor(math.log10(sd))
    lesson.show_credit(
        f"Here {sample.target} is counted in units of {format_number(unit)}, so that one λ suits ridge and lasso."
    )
    return replace(sample, frame=sample.frame.assign(**{sample.target: sample.y / unit}), axis_ranges={})


def add_method_choice(lesson: LessonContext, default: str = "lasso") -> Method:
    """Declare the penalized method of `lesson`. `default` is a URL value."""
    labels = {url_value: method.value for url_value, method in _METHODS_BY_URL_VALUE.items()}
    return _METHODS_BY_URL_VALUE[lesson.toolbar.add_choice("method", "Method", labels, default)]


def select_mix(lesson: LessonContext, default: str = "lasso") -> float:
    """Declare the method of `lesson`, `default` at first, and a mix menu for elastic net. Return the mix."""
    method = add_method_choice(lesson, default)
    return add_mix_menu(lesson.toolbar, "Mix α") if method is Method.ELASTIC_NET else _FIXED_MIXES[method]


def add_mix_menu(group: ControlGroup, label: str = "Elastic net's mix α") -> float:
    """Declare the mix in `group` with `label`. It is a menu because refitting many predictors cannot follow a drag."""
    return float(group.add_menu("mix", label, {f"{mix:g}": f"{mix:g}" for mix in _MIX_POSITIONS}, "0.5"))


def add_simulation_menus(lesson: LessonContext, sample: Sample) -> Sample:
    """Declare the row count and noise level in `lesson` if `sample` is synthetic, and return it adjusted."""
    if get_linear_dataset(sample) is None:
        return sample
    row_fraction = lesson.toolbar.add_menu("share", "Rows", {"1": "all", "0.5": "half", "0.25": "a quarter"})
    noise_factor = lesson.toolbar.add_menu("louder", "Noise", {"0.5": "halved", "1": "as it is", "2": "doubled"}, "1")
    return adjust_sample(sample, float(row_fraction), float(noise_factor))


def add_penalty_slider(lesson: LessonContext, positions: list[float], default: float | None = None) -> Slider:
    """Declare λ in `lesson` over `positions`. Unless `default` is among the positive ones' range, open 2/3 along."""
    if default is None or not positions[1] <= default <= positions[-1]:
        default = positions[2 * len(positions) // 3]
    return lesson.add_slider("penalty", "Penalty λ", positions, default, play_seconds=8)


class TwoPredictorControls:
    """The sliders of `lesson` for a two-predictor `sample`. `method` is None when ridge and lasso are both shown.

    The synthetic example `is_draggable`: sliders also set its correlation and its least-squares point, `center`.
    """

    def __init__(self, lesson: LessonContext, sample: Sample, method: Method | None) -> None:
        self._sample = sample
        self._method = method
        self._mix_slider = None
        self._correlation_slider = None
        self.is_draggable = sample.key == _PAIR_KEY
        self.center: list[Slider] = []
        if method is Method.ELASTIC_NET:
            self._mix_slider = lesson.add_slider("mix", "Mix α", _MIX_POSITIONS, 0.5, discrete=True)
        if not self.is_draggable:
            mixes = [_FIXED_MIXES[method]] if method in _FIXED_MIXES else [RIDGE_MIX, LASSO_MIX]
            positions = compute_sample_positions(sample, mixes)
            default = None if method is Method.LASSO else find_nearest(positions, _DEFAULT_RIDGE_PENALTY)
            self.penalty = add_penalty_slider(lesson, positions, default)
            return
        # Fixed positions, so that the axis does not move while the data are dragged.
        self.penalty = add_penalty_slider(lesson, make_log_positions(0.03, 12 if method is Method.LASSO else 40), 2.5)
        self._correlation_slider = lesson.add_slider(
            "correlation", "Correlation", make_steps(-0.95, 0.95, 0.05), examples.PAIR_CORRELATION
        )
        for index, symbol in enumerate(COEFFICIENT_SYMBOLS):
            positions = make_steps(-MAX_CENTER[index], MAX_CENTER[index], 0.05)
            default = examples.PAIR_WEIGHTS[index]
            self.center.append(lesson.add_slider(f"b{index + 1}", f"Least-squares {symbol}", positions, default))

    @property
    def secondary_sliders(self) -> list[Slider]:
        return [slider for slider in (self._mix_slider, self._correlation_slider) if slider]

    @property
    def sample(self) -> Sample:
        if self._correlation_slider is None:
            return self._sample
        first, second = self.center
        return reshape_sample(self._sample, (first.value, second.value), self._correlation_slider.value)

    @property
    def mix(self) -> float:
        """The method's mix, or lasso's when both methods are shown."""
        if self._mix_slider:
            return self._mix_slider.value
        return RIDGE_MIX if self._method is Method.RIDGE else LASSO_MIX
