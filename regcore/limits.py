"""Limits on input size. Each limit is checked before the work that it guards."""

from dataclasses import dataclass

from regcore.errors import DataError


@dataclass(frozen=True)
class Limits:
    """`megabytes` bounds a file, and `cells` bounds both rows × columns of a table and rows × terms of a model."""

    megabytes: int
    rows: int
    terms: int
    cells: int

    def check_rows(self, row_count: int) -> None:
        """Raise DataError if `row_count` exceeds `rows`."""
        if row_count > self.rows:
            raise DataError(f"The table has more than {self.rows:,} rows, which is the limit. Use a sample of it.")

    def check_terms(self, row_count: int, term_count: int, *, widest_term: str) -> None:
        """Raise DataError, naming `widest_term`, if `term_count` or `row_count` × `term_count` exceeds its limit."""
        remedy = f"Use fewer predictors, powers or interactions; {widest_term} adds the most terms."
        if term_count > self.terms:
            raise DataError(f"The model has {term_count:,} terms, and the limit is {self.terms:,}. {remedy}")
        if row_count * term_count > self.cells:
            raise DataError(f"{row_count:,} rows × {term_count:,} terms is past the limit of {self.cells:,}. {remedy}")


LOCAL = Limits(megabytes=200, rows=2_000_000, terms=500, cells=100_000_000)
HOSTED = Limits(megabytes=20, rows=200_000, terms=200, cells=4_000_000)
