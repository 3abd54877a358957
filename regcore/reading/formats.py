"""Identifying a file's format from its first bytes."""

import re
from enum import StrEnum

from regcore.errors import DataError


class FileFormat(StrEnum):
    """The values of `Table.format`."""

    TEXT = "text"
    XLSX = "xlsx"
    XLS = "xls"
    ODS = "ods"
    PARQUET = "parquet"
    SPSS = "spss"
    STATA = "stata"
    SAS = "sas"
    SAS_TRANSPORT = "xpt"


WORKBOOK_FORMATS = frozenset({FileFormat.XLSX, FileFormat.XLS, FileFormat.ODS})

_SIGNATURES = frozendict(
    {
        FileFormat.PARQUET: rb"PAR1.{0,4096}?\0",  # A text file can start with "PAR1" too, but has no null bytes.
        FileFormat.ODS: rb"PK\x03\x04.{26}mimetype.{0,64}?application/vnd\.oasis\.opendocument\.spreadsheet",
        FileFormat.XLSX: rb"PK\x03\x04",
        FileFormat.XLS: rb"\xd0\xcf\x11\xe0",
        FileFormat.SPSS: rb"\$FL[23]@\(#\)",
        FileFormat.STATA: rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
        FileFormat.SAS: rb"\0{12}\xc2\xea\x81\x60",
        FileFormat.SAS_TRANSPORT: rb"HEADER RECORD\*{7}LIB",
    }
)
_UNSUPPORTED_SIGNATURES = frozendict({b"%PDF-": "a PDF", b"\x1f\x8b": "compressed"})


def detect_format(data: bytes) -> FileFormat:
    """Return the format of the file `data`. Anything without a known signature is text."""
    matches = (file_format for file_format, signature in _SIGNATURES.items() if re.match(signature, data, re.DOTALL))
    return next(matches, FileFormat.TEXT)


def reject_unsupported_format(data: bytes) -> None:
    """Raise `DataError` if `data` is a common kind of file that holds no readable table."""
    for signature, description in _UNSUPPORTED_SIGNATURES.items():
        if data.startswith(signature):
            raise DataError(f"The file is {description}. Save the table as CSV or XLSX.")
