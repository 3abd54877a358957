"""The exception that regcore raises for unusable input."""


class DataError(ValueError):
    """Input that cannot be used. The message names the column or line, and the remedy."""
