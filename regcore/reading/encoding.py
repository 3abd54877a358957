"""Converting a text file to UTF-8."""

import codecs

import chardet

from regcore.errors import DataError
from regcore.notes import Note
from regcore.reading.choices import Alternative, build_choice_error, build_choice_note
from regcore.reading.options import ReadOptions

# What spreadsheets save CSV files in. A table has too little prose to tell rarer code pages from these.
_CODE_PAGES = frozendict(
    {
        "cp1252": "Western European",
        "cp1250": "Central European",
        "cp1251": "Cyrillic",
        "gb18030": "Chinese",
        "cp932": "Japanese",
        "cp949": "Korean",
        "mac-roman": "Mac Roman",
    }
)
_DETECTED_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", *_CODE_PAGES)
# A few accented words score about equally in every Latin code page, and most such files are Western European.
_PRIORS: frozendict[str | None, float] = frozendict({"Windows-1252": 0.012})


def convert_to_utf8(data: bytes, options: ReadOptions) -> tuple[bytes, str]:
    """Return `data` as UTF-8, and its original encoding, which is detected unless `options` give it."""
    encoding = options.encoding
    if not encoding:
        results = chardet.detect_all(data, True, max_bytes=len(data) + 1, include_encodings=_DETECTED_ENCODINGS)
        encoding = max(results, key=lambda result: result["confidence"] + _PRIORS.get(result["encoding"], 0))[
            "encoding"
        ]
    if encoding is None:
        raise DataError("The file is not text, a workbook or another kind of table. Save the table as CSV or XLSX.")
    if encoding == "ascii" and data.isascii():  # Already UTF-8. Two copies would add a fifth to the reading time.
        return data, encoding
    try:
        return data.decode(encoding).encode(), encoding
    except LookupError, ValueError:
        reason = f"The file is not {encoding} text. Save it as CSV UTF-8, or pass its encoding."
        raise build_choice_error(options, "encoding", reason, *_list_alternatives(encoding)) from None


def build_encoding_notes(encoding: str, options: ReadOptions) -> list[Note]:
    """Return a note that names the detected `encoding` and offers the others, unless it is Unicode or from `options`."""
    codec_name = codecs.lookup(encoding).name
    if options.encoding or codec_name not in _CODE_PAGES:
        return []
    reason = f"The file is not Unicode, so it is read as {_CODE_PAGES[codec_name]} text."
    return [build_choice_note(options, "encoding", reason, *_list_alternatives(codec_name))]


def _list_alternatives(excluded: str) -> list[Alternative]:
    return [
        Alternative(f"Read it as {label}", {"encoding": name})
        for name, label in _CODE_PAGES.items()
        if name != excluded
    ]
