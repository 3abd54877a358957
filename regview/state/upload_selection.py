"""Whether the visitor has selected their own table, which then follows them through every lesson."""

from dataclasses import dataclass, field


@dataclass
class UploadSelection:
    """The visitor's latest choice in a lesson's data selector.

    has_menu_changed: whether a data menu has changed since a selector last read it.
    digest: the `Upload.digest` that `columns` refer to.
    columns: the settings of the column menus, by the kind of column that each selects.
    """

    is_selected: bool = False
    has_menu_changed: bool = False
    digest: str = ""
    columns: dict[str, str] = field(default_factory=dict)
