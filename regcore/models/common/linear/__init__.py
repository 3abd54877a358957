"""The stages of a least-squares fit, which `common.least_squares.fit_ols` runs.

transform (weights, absorbed factors, AR(1)) → instruments → system → covariance → summary and predictor
"""
