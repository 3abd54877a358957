"""The labels, styles, wording and notes that the rainfall views share."""

from dataclasses import dataclass

from regcore.amounts import AmountModels
from regview.figures.axes import format_axis_title
from regview.figures.palette import get_series_style
from regview.lessons.sample import Sample

# Both are keyed like regcore.amounts.METHODS.
METHOD_LABELS = frozendict(
    ols="Least squares", plain="Plain log", smeared="Smeared log", tweedie="Tweedie", hurdle="Two-part"
)
METHOD_STYLES = frozendict(
    ols=get_series_style(0),
    plain=get_series_style(1),
    smeared=get_series_style(3),
    tweedie=get_series_style(2),
    hurdle=get_series_style(4),
)

_REDUNDANT_NOTE_KINDS = frozenset({"log1p", "negative_predictions", "positive_class"})  # The figures show these.


@dataclass(frozen=True)
class Wording:
    """The terms that learners see for a row, the target, and its zero, nonzero and largest values."""

    row: str
    target: str
    zero: str
    nonzero: str
    largest: str
    probability_label: str


_WEATHER_WORDING = Wording("day", "rain", "dry", "wet", "wettest", "Chance of rain")
_GENERIC_WORDING = Wording("row", "y", "zero", "nonzero", "largest", "Chance above 0")


def get_wording(sample: Sample) -> Wording:
    """Return weather terms if `sample` is built-in rainfall data, and generic terms otherwise."""
    return _WEATHER_WORDING if sample.key != "upload" and sample.target == "rain" else _GENERIC_WORDING


def append_target_unit(title: str, sample: Sample) -> str:
    """Return `title` with the unit of `sample`'s target."""
    return format_axis_title(title, sample.get_unit(sample.target))


def collect_notes(sample: Sample, models: AmountModels) -> list[str]:
    """Return the messages to show for `models`, and any caveat about `sample`."""
    notes = [note.message for note in models.notes if note.kind not in _REDUNDANT_NOTE_KINDS]
    if sample.key == "laguardia":
        notes.append("The weather is from the same day, so this explains rain. It is not a forecast.")
    return notes
