"""Numerical routines on arrays, independent of model frames and results."""
