"""Reading a table from delimited text, a workbook, Parquet, or an SPSS, Stata or SAS file.

    bytes → grid of text cells → header and data rows → typed columns → Table

`delimited` and `workbook` produce the grid, and `assemble` runs the remaining steps. Other formats' columns have types.
"""

from regcore.reading.choices import Choice, ChoiceError, ChoiceNote
from regcore.reading.options import ReadOptions
from regcore.reading.reader import read_table
from regcore.reading.table import Table

__all__ = ["Choice", "ChoiceError", "ChoiceNote", "ReadOptions", "Table", "read_table"]
