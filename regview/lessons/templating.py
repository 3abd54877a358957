"""Renders the Jinja templates behind "The math" and "Python".

Delimiters are `<< value >>`, `<% statement %>` and `<# comment #>`, because TeX and Python both use braces. Every
substituted value is escaped for its language, so users' text cannot become markup or code. The `safe` filter disables
that, and is only for text that the lesson itself defines.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from markupsafe import Markup
lazy import jinja2

from regview.catalog import LESSONS_DIRECTORY
from regview.formatting import count_ratio_digits, escape_markdown, format_latex
from regview.lessons.sample import Sample


def render_math(name: str, /, **values: Any) -> str:
    """Render the Markdown template `name`, given as "lesson/stem", with `values`.

    A float becomes TeX with four significant digits, and a string is escaped for Markdown. The filters `tex(digits)`
    and `signed(digits)` set the digits; `signed` writes the next term of a sum. `ratio` keeps a distance from 1 visible.
    """
    return _render_template(name, "md", _format_math_value, values)


def render_script(name: str, /, **values: Any) -> str:
    """Render the Python template `name`, given as "lesson/stem", with `values`. Each becomes a Python literal."""
    return _render_template(name, "py", format_literal, values)


def format_literal(value: Any) -> str:
    """Return Python source that evaluates to `value` without any import. Arrays become lists."""
    match value:
        case np.ndarray() | np.generic():
            return format_literal(value.tolist())
        case float() if not math.isfinite(value):
            return f'float("{value}")'
        case None | bool() | int() | float():
            return repr(value)
        case Mapping():
            return (
                "{" + ", ".join(f"{format_literal(key)}: {format_literal(item)}" for key, item in value.items()) + "}"
            )
        case list() | range():
            return f"[{', '.join(map(format_literal, value))}]"
        case tuple():
            return f"({', '.join(map(format_literal, value))}{',' if len(value) == 1 else ''})"
        case _:
            return repr(str(value))


def format_frame(sample: Sample, extra_columns: Sequence[str] = (), *, index: bool = False) -> Markup:
    """Return a `pd.DataFrame` call with the predictors, target and `extra_columns` of `sample`, one line a column.

    With `index`, the row ids are included.
    """
    names = dict.fromkeys([*sample.predictors, sample.target, *extra_columns])
    lines = [f"    {format_literal(name)}: {format_literal(sample.frame[name].tolist())},\n" for name in names]
    index_argument = f", index={format_literal(sample.row_ids)}" if index else ""
    return Markup(f"pd.DataFrame({{\n{''.join(lines)}}}{index_argument})")


def _format_math_value(value: Any) -> str:
    if isinstance(value, int | np.integer):
        return str(value)
    return format_latex(float(value)) if isinstance(value, float | np.floating) else escape_markdown(value)


def _render_template(name: str, extension: str, format_value: Callable[[Any], str], values: Mapping[str, Any]) -> str:
    lesson_path, stem = name.split("/")
    template = _create_environment(lesson_path, format_value).get_template(f"{stem}.{extension}.jinja")
    return template.render(values).strip()


@cache
def _create_environment(lesson_path: str, format_value: Callable[[Any], str]) -> jinja2.Environment:
    """Return an environment that searches the templates of `lesson_path`, and then the shared ones."""

    # Without the context argument, Jinja would also pass a template's literal text through this function.
    @jinja2.pass_context
    def escape_value(_: object, value: Any) -> Markup:
        return value if isinstance(value, Markup) else Markup(format_value(value))

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(
            [LESSONS_DIRECTORY / lesson_path / "templates", LESSONS_DIRECTORY / "templates"]
        ),
        variable_start_string="<<",
        variable_end_string=">>",
        block_start_string="<%",
        block_end_string="%>",
        comment_start_string="<#",
        comment_end_string="#>",
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
        autoescape=True,  # Makes macros return Markup, which `escape_value` leaves unchanged.
        finalize=escape_value,
        auto_reload=False,
    )
    environment.globals["format_frame"] = format_frame
    environment.filters["tex"] = lambda value, digits=4: Markup(format_latex(value, digits))
    environment.filters["ratio"] = lambda value: Markup(format_latex(value, count_ratio_digits(value, 4)))
    environment.filters["signed"] = lambda value, digits=4: Markup(format_latex(value, digits, signed=True))
    return environment
