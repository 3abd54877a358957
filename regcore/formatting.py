"""Lists and counts as English text, for messages."""

from collections.abc import Iterable


def format_list(items: Iterable[object], max_items: int = 6) -> str:
    """Join `items` as "a, b and c". A list longer than `max_items` ends with a count of the remainder."""
    labels = [str(item) for item in items]
    if len(labels) > max_items:
        labels = [*labels[: max_items - 1], f"{len(labels) - max_items + 1:,} more"]
    return " and ".join(filter(None, [", ".join(labels[:-1]), *labels[-1:]]))


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by `noun` in the matching number: "1 row", "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
