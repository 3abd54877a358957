"""Stored artifacts of every release still work: links restore every setting, and scripts print the same values."""

import re
import tomllib
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from regview.lessons.introspection import describe_view
from tests.page_driver import PageDriver, run_python

RELEASES = [tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(Path(__file__).parent.glob("*.toml"))]
LINKS = [link for release in RELEASES for link in release["links"]]
LINK_CASES = [
    pytest.param(link, marks=pytest.mark.exhaustive if index % 10 else ()) for index, link in enumerate(LINKS)
]
NUMBER = re.compile(r"-?\d+\.?\d*(?:e[-+]?\d+)?")


def list_scripts(table_name):
    return [
        pytest.param(script, id=name) for release in RELEASES for name, script in release.get(table_name, {}).items()
    ]


@pytest.mark.parametrize("link", LINK_CASES)
def test_link_restores_every_setting(link):
    path, _, query = link.partition("?")
    settings = dict(parse_qsl(query, keep_blank_values=True))
    page = PageDriver(path, **settings)
    assert not [message for message in page.messages if "was not understood" in message]
    for name, text in settings.items():
        # A link omits a slider that is at its default.
        assert float(text) == page.sliders[name]["value"] if name in page.sliders else text == page.link.get(name)


def assert_printed_values_match(actual, expected):
    """Compare the numbers in each line within rounding error, and the text around them exactly."""
    for label, expected_text in expected.items():
        actual_numbers, expected_numbers = (NUMBER.findall(text) for text in (actual[label], expected_text))
        assert [*map(float, actual_numbers)] == pytest.approx([*map(float, expected_numbers)], rel=1e-6, abs=1e-9), (
            label
        )
        assert re.findall(r"[^\W\d]+", NUMBER.sub("", actual[label])) == re.findall(
            r"[^\W\d]+", NUMBER.sub("", expected_text)
        )


@pytest.mark.parametrize("script", list_scripts("scripts"))
def test_script_prints_released_values(script):
    assert_printed_values_match(run_python(script["code"]), script["printed"])


@pytest.mark.parametrize("script", list_scripts("regenerated_scripts"))
def test_reopened_link_gives_script_that_prints_released_values(script):
    path, _, query = script["link"].partition("?")
    source = describe_view(path, dict(parse_qsl(query))).context.render_script()
    assert_printed_values_match(run_python(source), script["printed"])
