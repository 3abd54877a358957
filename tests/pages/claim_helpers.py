"""Uploads with years and millions, and the frames and displayed numbers that the tests of sentences compare."""

import numpy as np
import pandas as pd

from regview.formatting import format_number
from regview.lessons.introspection import describe_view
from regview.live.frame import ViewFrame
from regview.state.upload import Upload

NUMBER = r"−?\d(?:[\d,]*\d)?(?:\.\d+)?(?:×10[⁻⁰¹²³⁴-⁹]+)?"
_PLAIN_CHARACTERS = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ",")


def _build_uploads():
    rng = np.random.default_rng(3)
    years = np.arange(1971, 2031)
    elapsed = years - years[0]
    tables = {
        "growth": {
            "Year": years,
            "Budget": (9e4 * np.exp(0.04 * elapsed + rng.normal(0, 0.3, 60))).round(),
            "Won": np.where(rng.logistic(30, 8, 60) < elapsed, "yes", "no"),
            "Sales": (2e6 * np.exp(0.035 * elapsed + rng.normal(0, 0.06, 60))).round(),
        },
        "decay": {"Year": years[30:55], "Stock": 8e6 * np.exp(-0.3 * elapsed[:25]) + rng.normal(1e6, 5e4, 25)},
        "short line": {"week": np.arange(13), "weight": 70 + 0.4 * np.arange(13) + rng.normal(0, 0.3, 13)},
        "noise": {"a": rng.normal(size=90), "b": rng.normal(size=90), "c": rng.random(90) < 0.4, "y": rng.random(90)},
    }
    return {name: Upload("mine.csv", pd.DataFrame(columns), name) for name, columns in tables.items()}


UPLOADS = _build_uploads()


def open_view(path, upload=None, **link):
    """Describe the lesson `path` under `link`, on `upload` if it is given."""
    link = {name: str(value) for name, value in link.items()}
    if upload:
        controls = describe_view(path, {"view": link["view"]}).controls.values()
        link |= {control.name: "upload" for control in controls if control.label == "Data"}
    view = describe_view(path, link, upload)
    assert not view.ignored
    return view


def iter_frames(view, stride=1):
    """Yield every `stride`-th position of the primary slider of `view`, with its frame."""
    controller = view.context.controller
    result = controller.view()
    if isinstance(result, ViewFrame):
        yield None, result
        return
    for position in controller.primary_slider.values[::stride]:
        yield position, result(position)


def get_values(frame):
    """Return the unrounded readouts of `frame` by label."""
    return {readout.label: readout.value for readout in frame.readouts}


def list_texts(frame):
    """Return the sentence, notes and formatted readouts of `frame`."""
    readouts = [
        readout.value if isinstance(readout.value, str) else format_number(readout.value, readout.digits)
        for readout in frame.readouts
    ]
    return [frame.sentence, *(getattr(note, "message", note) for note in frame.notes), *readouts]


def parse_displayed(text):
    """Return the number that `format_number` formatted as `text`."""
    return float(text.replace("×10", "e").translate(_PLAIN_CHARACTERS))


def find_trace(figure, name):
    """Return the first trace called `name` in `figure`."""
    return next(trace for trace in figure["data"] if trace["meta"]["label"] == name)
