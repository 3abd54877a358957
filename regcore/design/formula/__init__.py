"""Model formulas in R's notation.

    text → syntax tree → `Formula` (terms of factors) → encoders → `Design`

`parsing` needs no table. `fitting` learns the levels, knots and centers from the training rows.
"""
