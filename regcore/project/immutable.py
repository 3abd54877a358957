"""The base class of specifications, and conversion to immutable values."""

from collections.abc import Mapping
from typing import Any

import msgspec


class FrozenSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An immutable, hashable and serializable record."""


def freeze_value(value: Any) -> Any:
    """Return `value` with every nested mapping as a `frozendict` and every nested list as a tuple."""
    if isinstance(value, Mapping):
        return frozendict({key: freeze_value(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return tuple(map(freeze_value, value))
    return value
