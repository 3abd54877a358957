"""Short, distinct labels for long column names, such as the questions of a survey."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from regcore.project import DataTable
from regview.formatting import truncate_label

# Label lengths in characters.
TICK_LENGTH = 20
MENU_LENGTH = 30
SENTENCE_LENGTH = 60

_MAX_UNQUOTED_WORDS = 5
_WORD_PATTERN = re.compile(r"[\W_]*[^\W_]+[^\w\s]*|[\W_]+")  # Includes leading space and trailing punctuation.

# The keys are weak, so that an upload's column names are released with its table.
_labels_by_table: WeakKeyDictionary[DataTable, dict[int, dict[str, str]]] = WeakKeyDictionary()


def abbreviate_column(table: DataTable, name: str, max_length: int = MENU_LENGTH) -> str:
    """Return a label of about `max_length` characters for the column `name`, distinct within `table`."""
    labels_by_length = _labels_by_table.setdefault(table, {})
    if max_length not in labels_by_length:
        labels_by_length[max_length] = abbreviate_names(table.frame, max_length)
    return labels_by_length[max_length].get(name, name)


def quote_column(table: DataTable, name: str) -> str:
    """Return the label of the column `name` of `table` for use in a sentence."""
    return quote_name(abbreviate_column(table, name, SENTENCE_LENGTH))


def format_column_title(table: DataTable, name: str) -> str:
    """Return the label of the column `name` of `table`, with its unit, for an axis or an input."""
    unit = table.get_unit(name)
    return f"{name} ({unit})" if unit else abbreviate_column(table, name, SENTENCE_LENGTH)


def quote_name(name: str) -> str:
    """Return `name`, in quotation marks if it could be mistaken for part of the surrounding sentence."""
    if "?" in name or "…" in name or len(name.split()) > _MAX_UNQUOTED_WORDS:
        return f"“{name}”"
    return name


def abbreviate_names(names: Iterable[str], max_length: int) -> dict[str, str]:
    """Map `names` to distinct labels of about `max_length` characters, keeping the words at which they diverge."""
    words_by_name = {name: tuple(_WORD_PATTERN.findall(name)) for name in names}
    successors_by_prefix = defaultdict(set)
    for words in words_by_name.values():
        for index, word in enumerate(words):
            successors_by_prefix[words[:index]].add(word)
    labels = {}
    label_counts = Counter(name for name in words_by_name if len(name) <= max_length)
    for name, words in words_by_name.items():
        if len(name) <= max_length:
            labels[name] = name
            continue
        branches = [0, *(index for index in range(1, len(words)) if len(successors_by_prefix[words[:index]]) > 1)]
        label = truncate_label(_elide_words(words, branches, max_length), max_length)
        label_counts[label] += 1
        labels[name] = label if label_counts[label] == 1 else f"{label} ({label_counts[label]})"
    return labels


def _elide_words(words: tuple[str, ...], branches: list[int], max_length: int) -> str:
    """Keep, in order of priority, the word at the last of `branches`, the other branches, later words, earlier words."""

    def join_words(indices: set[int]) -> str:
        pieces = (word if index in indices else "\0" for index, word in enumerate(words))
        return re.sub("[,;:]?\0+", "…", "".join(pieces))

    last_branch = branches[-1]
    kept_indices = {last_branch}
    for candidates in (branches, range(last_branch, len(words)), range(last_branch, -1, -1)):
        for index in candidates:
            if len(join_words(kept_indices | {index})) > max_length:
                break
            kept_indices.add(index)
    return join_words(kept_indices)
