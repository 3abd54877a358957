"""The models behind `regcore.fit`.

A module in this package that assigns a `ModelDefinition` to `DEFINITION` is a model. `common` holds the result
builders that several models share, and `solvers` holds numerical routines on arrays.
"""
