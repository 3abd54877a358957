"""Matching the column names of a second file to those of the analyzed table."""

import re
from collections import defaultdict
from collections.abc import Collection


def match_column_names(names: Collection[str], reference_names: Collection[str]) -> dict[str, str]:
    """Return, for each of `names` that is another spelling of one of `reference_names`, the reference's spelling.

    Case, spaces and underscores are ignored. A name that either table has in two spellings must match exactly.
    """
    own = _group_spellings(names)
    reference = _group_spellings(reference_names)
    return {
        spellings[0]: reference[key][0]
        for key, spellings in own.items()
        if len(spellings) == len(reference[key]) == 1 and spellings != reference[key]
    }


def _group_spellings(names: Collection[str]) -> defaultdict[str, list[str]]:
    spellings = defaultdict(list)
    for name in names:
        spellings[re.sub(r"[\s_]+", "", name).casefold()].append(name)
    return spellings
