"""Metrics and outliers."""
