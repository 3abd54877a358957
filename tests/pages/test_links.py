"""A page opens for any query parameters."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regview.catalog import PAGES
from tests.page_driver import INVALID_NUMBER_PATTERN, PageDriver

INVALID_VALUES = [
    "",
    "nan",
    "inf",
    "-1",
    "0",
    "1",
    "2.5",
    "1e99",
    "1e-320",
    "9" * 30,
    "1~2",
    "1~1e99~-1e99",
    "1_2_3",
    "1,1,",
    "٣",
    "upload",
]


@pytest.mark.parametrize(
    "path", [pytest.param(path, marks=() if path == "linear" else pytest.mark.exhaustive) for path in PAGES]
)
def test_malformed_link_opens_with_warning(path):
    names = sorted(
        PageDriver(path).app.session_state[f"settings.{path}"].declared_names | {"recipe", "answer", "unknown"}
    )

    @settings(max_examples=8, deadline=None, derandomize=True, database=None)
    @given(
        st.fixed_dictionaries(dict.fromkeys(names, st.sampled_from(INVALID_VALUES) | st.text("01.-e~_,<*", max_size=8)))
    )
    def assert_link_opens(link):
        page = PageDriver(path, **link)
        assert any("was not understood" in message for message in page.messages)
        assert not [
            text
            for text in page.visible_texts
            if "was not understood" not in text and INVALID_NUMBER_PATTERN.search(text)
        ]

    assert_link_opens()
