"""The lessons use one name for one thing, and the glossary explains their readouts."""

import re

import pytest

from regview.glossary import get_definition
from tests.page_driver import PageDriver
from tests.pages.test_lesson_contract import SAMPLED_VIEWS

# The preferred terms are predictor, coefficient, observed, row, target and validation.
SYNONYMS = re.compile(r"\b(features?|weights|largest weight|actual|observations?|response|CV)\b", re.IGNORECASE)
SYMBOLS = re.compile(r"[α-ω²₁₂]|[A-Z]{2}|\b[kC]\b")


@pytest.mark.parametrize(("path", "view"), SAMPLED_VIEWS)
def test_labels_use_preferred_terms(path, view):
    page = PageDriver(path, view=view)
    labels = [*page.readouts, *(slider["label"] for slider in page.sliders.values())]
    assert not [label for label in labels if SYMBOLS.search(label) and not get_definition(label)]
    for figure in page.frame["figures"]:
        layout = figure["layout"]
        labels += [*layout["meta"].values(), *(trace["name"] for trace in figure["data"])]
        labels += [layout[name]["title"]["text"] for name in ("xaxis", "yaxis") if name in layout]
    texts = {*labels, page.frame["sentence"]}
    assert not [text for text in texts if SYNONYMS.search(text)]
