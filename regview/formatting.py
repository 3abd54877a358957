"""Number formats for display, and escapes that keep users' text from being interpreted as markup."""

import html
import math
import re

lazy import pandas as pd

UNDEFINED = "undefined"
MIN_GROUPED_MAGNITUDE = 10_000  # Four digits have no thousands separator, so a year never gets one.
MAX_DIGITS = 15  # The significant digits that a float always holds.

_TO_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_FROM_SUPERSCRIPT = {superscript: plain for plain, superscript in _TO_SUPERSCRIPT.items()}
_FORMULA_PREFIX_PATTERN = r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])"
_ASCII_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit converts these sequences to links, icons, emoji and arrows even when escaped. A word joiner prevents it.
_SHORTCODE_BOUNDARY = re.compile(r"(?<=:)(?=\S)|(?<=@)|(?<=www)(?=\.)|(?<=[-<>~])(?=[-=>])", re.IGNORECASE)


def format_number(value: float, digits: int = 4) -> str:
    """Round `value` to `digits` significant digits, keeping the whole integer part: 8.109, 12,346, 1.2×10⁻⁷."""
    if not math.isfinite(value):
        return UNDEFINED
    magnitude = abs(value)
    if magnitude and not 1e-4 <= magnitude < 1e9:
        mantissa, exponent = f"{magnitude:.{digits - 1}e}".split("e")
        text = f"{float(mantissa):.{MAX_DIGITS}g}×10{str(int(exponent)).translate(_TO_SUPERSCRIPT)}"
    elif magnitude >= 10 ** (digits - 1) or magnitude == int(magnitude):
        text = f"{magnitude:,.0f}"
    else:
        # Both tolerances absorb floating-point error, so that 0.09999999999999999 is formatted like 0.1.
        decimals = max(0, digits - 1 - math.floor(math.log10(magnitude) + 1e-12))
        text = f"{magnitude:,.{decimals}f}"
        if math.isclose(float(text.replace(",", "")), magnitude, rel_tol=1e-12):
            text = text.rstrip("0").rstrip(".")  # Trailing zeros are significant only in a rounded value.
    if len(text.partition(".")[0]) < len(f"{MIN_GROUPED_MAGNITUDE:,}"):
        text = text.replace(",", "")
    return f"−{text}" if value < 0 else text


def count_ratio_digits(value: float, digits: int = 3) -> int:
    """Return `digits`, or enough more to show two digits of the distance from 1 if `value` would hide it."""
    distance = abs(value - 1)
    if not 1e-12 < distance < 10.0 ** (1 - digits):
        return digits
    decimals = 1 - math.floor(math.log10(distance))
    return decimals + 1 if value > 1 else decimals


def format_ratio(value: float, digits: int = 3) -> str:
    """Format `value` to `digits` significant digits, or to more if its distance from 1 would be lost: 1.00042."""
    return format_number(value, count_ratio_digits(value, digits))


def format_signed_term(value: float, digits: int = 4) -> str:
    """Format `value` to `digits` significant digits as the next term of a sum: "+ 3.2" or "− 3.2"."""
    return f"{'−' if value < 0 else '+'} {format_number(abs(value), digits)}"


def format_percent(fraction: float, decimals: int = 0) -> str:
    """Format `fraction` as a percentage with `decimals` decimals, and never as negative zero."""
    if not math.isfinite(fraction):
        return UNDEFINED
    return f"{fraction:z,.{decimals}%}".replace("-", "−")


def format_p_value(p: float) -> str:
    """Format `p` to two significant digits, or as an upper bound if it is below 0.0001."""
    return "< 0.0001" if p < 1e-4 else format_number(p, 2)


def format_quantity(value: float, unit: str, digits: int = 4) -> str:
    """Format `value` to `digits` significant digits, followed by `unit`, which may be empty."""
    separator = "" if unit.startswith("%") else " "
    return f"{format_number(value, digits)}{separator}{unit}".strip()


def format_latex(value: float, digits: int = 4, *, signed: bool = False) -> str:
    """Format `value` to `digits` significant digits in LaTeX. With `signed`, format it as the next term of a sum."""
    text = format_signed_term(value, digits) if signed else format_number(value, digits)
    text = text.replace("−", "-").replace(",", "{,}")
    mantissa, _, exponent = text.partition("×10")
    if exponent:
        return rf"{mantissa} \times 10^{{{exponent.translate(_FROM_SUPERSCRIPT)}}}"
    return text.replace(UNDEFINED, rf"\text{{{UNDEFINED}}}")


def truncate_label(name: object, max_length: int = 18) -> str:
    """Shorten `name` to `max_length` characters by eliding its middle, since related names often differ at the end."""
    label = _collapse_whitespace(name)
    if len(label) <= max_length:
        return label
    return f"{label[: max_length // 2]}…{label[1 - max_length // 2 :]}"


def escape_markdown(text: object) -> str:
    """Escape `text` for Streamlit's labels, alerts and Markdown, as one line."""
    without_shortcodes = _SHORTCODE_BOUNDARY.sub("\N{WORD JOINER}", _collapse_whitespace(text))
    return _ASCII_PUNCTUATION.sub(r"\\\g<0>", without_shortcodes)


def escape_formulas(column: pd.Series) -> pd.Series:
    """Return `column` as text, with an apostrophe before each value that a spreadsheet would evaluate."""
    return column.astype(str).str.replace(_FORMULA_PREFIX_PATTERN, r"'\1", regex=True)


def escape_plotly_text(text: str) -> str:
    """Escape `text` for Plotly, which interprets some HTML and %{templates}."""
    return html.escape(text, quote=False).replace("%{", "&#37;{")


def _collapse_whitespace(text: object) -> str:
    return " ".join(str(text).split())
