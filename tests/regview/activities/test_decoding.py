import re
from typing import Literal

import msgspec
import pytest

from regcore import DataError
from regview.activities import Scene, Schema, decode_toml, read_toml

SCENE = """
[[scene]]
id = "origin"
title = " Through zero "
ask = "What happens?"
right = "It steepens"
wrong = ["Nothing", "It flattens"]
right_index = 1
why = "It catches up."
setup = { slope = "8" }
"""


class SceneFile(Schema, frozen=True):
    scenes: tuple[Scene, ...] = msgspec.field(name="scene")
    level: Literal["basic", "advanced"] = "basic"


def test_decode_toml_strips_text_and_applies_defaults():
    (scene,) = decode_toml(SCENE, SceneFile).scenes
    assert scene.title == "Through zero"
    assert scene.options == ("Nothing", "It steepens", "It flattens")
    assert (scene.setup, scene.reveal, scene.play) == ({"slope": "8"}, {}, False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SCENE.replace('"origin"', "origin"), "Invalid value (at line 3"),
        ("", "Begin each scene with the line [[scene]]"),
        ("scene = [1]", "Begin each scene with the line [[scene]]"),
        ("scenes = 1", "There is no key named “scenes”. Choose from scene, level."),
        (SCENE + SCENE.replace("setup", "set_up"), "In scene 2: There is no key named “set_up”. Choose from ask, why,"),
        (SCENE.replace('id = "origin"', ""), 'In scene 1: Give id as text in quotes: id = "..."'),
        (SCENE.replace("What happens?", "  "), "In scene 1: Give ask as text"),
        (SCENE.replace('"Nothing"', "0"), "In scene 1: Give wrong as a list of options"),
        (SCENE.replace('"Nothing"', '" It steepens"'), "In scene 1: Two options are the same"),
        (SCENE.replace("= 1", "= 3"), "In scene 1: Give right_index as a number from 0 to 2, not 3."),
        (SCENE.replace("= 1", "= -1"), "In scene 1: Give right_index as a number from 0 to 2, not -1."),
        (SCENE.replace("= 1", '= "1"'), "In scene 1: Give right_index as a whole number"),
        (SCENE.replace('"8"', "8"), "In scene 1: Give each value in setup as text in quotes"),
        (SCENE + 'play = "yes"', "In scene 1: Give play as true or false"),
        ('level = "expert"' + SCENE, "Correct level: Invalid enum value 'expert'"),
        pytest.param("scene = " + "[" * 5000 + "]" * 5000, "Its lists or tables are nested too deeply", id="nested"),
    ],
)
def test_decode_error_names_file_entry_and_key(text, expected):
    with pytest.raises(DataError, match=re.escape(f"The file lesson.toml needs fixing. {expected}")):
        decode_toml(text, SceneFile, file_name="lesson.toml")


def test_read_toml_accepts_byte_order_mark(tmp_path):
    path = tmp_path / "lesson.toml"
    path.write_text(SCENE, encoding="utf-8-sig")
    assert read_toml(path, SceneFile) == decode_toml(SCENE, SceneFile)


def test_read_toml_names_unreadable_file(tmp_path):
    with pytest.raises(DataError, match=r"absent\.toml cannot be read: No such file"):
        read_toml(tmp_path / "absent.toml", SceneFile)
