"""The logistic regression lesson."""
