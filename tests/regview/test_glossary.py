import pytest

from regview.glossary import DEFINITIONS, get_definition


@pytest.mark.parametrize("label", ["SSE", "sse", "Your SSE", "SSE, held out"])
def test_label_matches_term_by_suffix_ignoring_case(label):
    assert get_definition(label) == DEFINITIONS["SSE"]


def test_unknown_label_has_empty_definition():
    assert get_definition("No such label") == ""
