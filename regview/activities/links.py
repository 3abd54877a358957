"""Links from a question to a page with particular settings."""

from dataclasses import dataclass
from urllib.parse import parse_qsl


@dataclass(frozen=True)
class Link:
    """A page's URL path, without a leading slash, and its query parameters."""

    path: str
    settings: frozendict[str, str]


def parse_link(text: str) -> Link:
    """Parse `text`, the end of a Share link such as "linear?view=eye". The path is not checked against the catalog."""
    path, _, query = text.removeprefix("/").partition("?")
    return Link(path, frozendict(parse_qsl(query)))
