"""The content that a view returns for the live component to show."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from regcore import Note
from regview.figures.axes import Figure
from regview.figures.palette import TraceStyle


@dataclass(frozen=True)
class Readout:
    """A labeled value. The glossary entry for `label` is its tooltip, and `style` gives its color."""

    label: str
    value: float | str
    style: TraceStyle | None = None
    bar_fraction: float | None = None  # From 0 to 1: the filled part of a bar under the value.
    full_width: bool = False  # For long text, such as an equation.
    digits: int = 4  # The significant digits of a numeric `value`.


@dataclass(frozen=True)
class ViewFrame:
    """Up to four `figures`, with `readouts` beside them and a plain-text `sentence` and `notes` below.

    The first figure is wider than the others unless `equal_widths` is set. `complete_figures` has, by the index of
    each figure that draws a sample, a function that builds it with every row. It is called to resolve a lasso.
    """

    figures: Sequence[Figure]
    readouts: Sequence[Readout]
    sentence: str
    notes: Sequence[Note | str] = ()
    equal_widths: bool = False
    complete_figures: Mapping[int, Callable[[], Figure]] = frozendict()


type FrameFunction = Callable[[float], ViewFrame]  # Maps a value of the primary slider to its frame.
type ViewFunction = Callable[[], ViewFrame | FrameFunction]  # Does the work that is independent of the primary slider.
