"""The exponential recovery lesson."""
