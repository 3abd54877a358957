"""Linear mixed models on arrays: y = X·β + Z·b + ε, with b ~ N(0, σ²·Λ·Λᵀ) and ε ~ N(0, σ²·I).

`system` eliminates the random effects for one Λ, `optimizer` chooses Λ, and `posterior` predicts the effects.
"""
