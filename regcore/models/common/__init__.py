"""Validation and result builders that several models share."""
