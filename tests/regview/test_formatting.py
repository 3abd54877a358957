import pytest

from regview.formatting import (
    escape_markdown,
    escape_plotly_text,
    format_latex,
    format_number,
    format_percent,
    format_ratio,
)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (8.10914, "8.109"),
        (39.7037, "39.70"),
        (0.25, "0.25"),
        (-0.0, "0"),
        (2045, "2045"),
        (9999.6, "10,000"),
        (-1234567.8, "−1,234,568"),
        (1.2341e-7, "1.234×10⁻⁷"),
        (3e12, "3×10¹²"),
        (float("nan"), "undefined"),
        (float("inf"), "undefined"),
    ],
)
def test_format_number(value, expected):
    assert format_number(value) == expected


def test_format_percent_has_no_negative_zero():
    assert format_percent(-0.0001) == "0%"


def test_format_latex():
    assert format_latex(-1.5e-7, signed=True) == r"- 1.5 \times 10^{-7}"
    assert format_latex(12345) == "12{,}345"


def test_markdown_and_plotly_markup_is_escaped():
    assert escape_markdown("a*b* ![](x)") == r"a\*b\* \!\[\]\(x\)"
    assert ":material" not in escape_markdown(":material/home:")
    assert escape_plotly_text("<b>%{x}") == "&lt;b&gt;&#37;{x}"


@pytest.mark.parametrize(
    ("value", "expected"), [(1.0000452, "1.000045"), (0.99962, "0.99962"), (1.0, "1"), (1.234, "1.23"), (0.5, "0.5")]
)
def test_format_ratio_shows_distance_from_one(value, expected):
    assert format_ratio(value) == expected
