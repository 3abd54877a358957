"""Prints results as Markdown tables, one row at a time."""


def print_header(*column_names: str) -> None:
    """Start a table with `column_names`."""
    print()
    print_row(*column_names)
    print("|" + "---|" * len(column_names))


def print_row(*cells: object) -> None:
    """Print `cells` as a row. Floats get one decimal below 20, and none from there up."""
    print(f"| {' | '.join(map(_format_cell, cells))} |", flush=True)


def _format_cell(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    return f"{cell:,.0f}" if abs(cell) >= 20 else f"{cell:,.1f}"
