"""Residual diagnostics."""
