import pickle
import subprocess
import sys

import pytest

from regview.activities import Card, ChoiceQuestion, Link, Scene, parse_link

CHOICE_FIELDS = {"ask": "Which?", "right": "R", "wrong": ("A", "B"), "why": "Because."}


@pytest.mark.parametrize(("right_index", "expected"), [(0, "RAB"), (1, "ARB"), (2, "ABR")])
def test_scene_options_have_right_option_at_right_index(right_index, expected):
    scene = Scene(id="one", title="One", right_index=right_index, **CHOICE_FIELDS)
    assert scene.options == tuple(expected)


def test_scene_and_card_are_hashable_picklable_choice_questions():
    scene = Scene(id="one", title="One", right_index=0, setup=frozendict(view="eye"), **CHOICE_FIELDS)
    for question in (scene, Card(**CHOICE_FIELDS)):
        assert isinstance(question, ChoiceQuestion)
        assert {pickle.loads(pickle.dumps(question))} == {question}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("linear", Link("linear", frozendict())),
        ("/linear?view=eye&x=a%20b", Link("linear", frozendict(view="eye", x="a b"))),
    ],
)
def test_parse_link_splits_path_and_settings(text, expected):
    assert parse_link(text) == expected


def test_import_loads_no_slow_library():
    code = "import sys, regview.activities; print(*sorted({'streamlit', 'pandas', 'numpy'} & sys.modules.keys()))"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert result.stdout.strip() == ""
