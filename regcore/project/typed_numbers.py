"""Numbers that the user types, read by the same rules as a file's cells."""

import pyarrow as pa

from regcore.design.variables import MAX_MAGNITUDE
from regcore.errors import DataError
from regcore.reading.numbers import scan_numbers

_MAX_QUOTED_LENGTH = 30


def parse_typed_number(text: str, decimal_mark: str = ".") -> float:
    """Return the number in `text`, which may have either decimal mark, thousands separators or a currency symbol.

    Raises `DataError` if it has none, or is ambiguous, as 1,234 is unless `decimal_mark` is a comma.
    """
    text = text.strip()
    quoted = f"“{text[:_MAX_QUOTED_LENGTH]}”"
    scanned = scan_numbers(pa.array([text]))
    value = float(scanned.to_floats(decimal_mark)[0])
    if not abs(value) <= MAX_MAGNITUDE:
        raise DataError(f"{quoted} is not a usable number. Type one such as 95{decimal_mark}5.")
    if scanned.mark_ambiguous_cells()[0] and decimal_mark not in text:
        raise DataError(
            f"{quoted} could have decimals or thousands. Type it with “{decimal_mark}” for decimals, "
            "or with no mark for thousands."
        )
    return value


def format_typed_number(value: float, decimal_mark: str = ".") -> str:
    """Return `value` as text that `parse_typed_number` reads with `decimal_mark`."""
    return f"{value:z.15g}".replace(".", decimal_mark)
