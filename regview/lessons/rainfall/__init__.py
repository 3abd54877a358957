"""The rainfall lesson."""
