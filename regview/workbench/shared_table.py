"""Shares the visitor's table with the lessons, and with the server, which frees it while the visitor is idle."""

from functools import partial

import pandas as pd

from regcore.project import DataFile, Project
from regview.server.resources import reserve_table_memory
from regview.server.sessions import get_session_record
from regview.state.upload import Upload
from regview.widgets.session import set_upload
from regview.workbench.session import WorkbenchSession, get_session


def publish_upload(project: Project) -> None:
    """Parse the file of `project` within the memory budget, offer its table to the lessons, and make it evictable.

    Raises `DataError` if the server has no memory for it.
    """
    file = project.file
    assert file
    get_session_record().release_tables = partial(_release_tables, get_session())
    reserve_table_memory(file)
    table = file.table
    if table is None:
        set_upload(None)
        return
    _ = table.frame
    set_upload(Upload(table.name, partial(_load_frame, file), table.key))


def _load_frame(file: DataFile) -> pd.DataFrame:
    reserve_table_memory(file)
    assert file.table
    return file.table.frame


def _release_tables(session: WorkbenchSession) -> None:
    for project in session.projects:
        project.release_memory()
