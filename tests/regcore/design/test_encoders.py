"""A kind of term is one encoder class. These tests define two more, and use them with no change to the package."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from regcore.design import CategoryEncoder, NumericVariable, PowerEncoder, TermEncoder, build_design
from regcore.design.polynomials import fit_polynomial_basis
from regcore.design.variables import fit_categorical_variable, fit_numeric_variable
from regcore.linalg.least_squares import solve_least_squares


@dataclass(frozen=True)
class HingeEncoder(TermEncoder):
    variable: NumericVariable
    knots: tuple[float, ...]

    @property
    def indices(self):
        return range(len(self.knots))

    def format_label(self, index):
        return f"hinge({self.variable.name}, {self.knots[index]})"

    def fill_raw_columns(self, values, out):
        np.maximum(values - np.array(self.knots)[:, None], 0, out=out)


class InteractingPowerEncoder(PowerEncoder):
    @property
    def interaction_indices(self):
        return self.indices


def make_frame(seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({"x": rng.uniform(0, 9, 50), "g": np.resize([10, 20], 50)})


@pytest.fixture
def design():
    frame = make_frame(seed=0)
    x, x_values = fit_numeric_variable(frame["x"], logged=False)
    encoders = {
        "x": InteractingPowerEncoder(x, fit_polynomial_basis(x_values, 2)),
        "hinge(x)": HingeEncoder(x, (3, 6)),
        "factor(g)": CategoryEncoder(fit_categorical_variable(frame["g"])[0]),
    }
    return build_design(encoders, [("x", "factor(g)"), ("hinge(x)", "factor(g)")])


def build_expected_matrix(frame):
    x = frame["x"].to_numpy()
    numeric = np.column_stack([x, x**2, np.maximum(x - 3, 0), np.maximum(x - 6, 0)])
    indicator = (frame[["g"]] == 20).to_numpy()
    return np.column_stack([np.ones(len(x)), numeric, indicator, numeric * indicator])


def test_encoders_name_their_terms_and_interactions(design):
    main_effects = ["x", "x^2", "hinge(x, 3)", "hinge(x, 6)"]
    assert design.term_names == ["(Intercept)", *main_effects, "g=20", *(f"{name}:g=20" for name in main_effects)]


def test_new_rows_are_encoded_with_the_training_state(design):
    frame = make_frame(seed=1)
    values = design.encode_frame(frame)
    expected = build_expected_matrix(frame)
    assert_allclose(design.build_raw_matrix(values, len(frame)), expected)
    assert_allclose(design.build_basis_matrix(values, len(frame)), expected @ design.conversion_matrix, atol=1e-13)


def test_precise_basis_matches_the_float_basis(design):
    values = design.encode_frame(make_frame(seed=0))
    precise = design.build_precise_basis_matrix(values, 50, slice(10, 80))
    assert_allclose(precise.high, design.build_basis_matrix(values, 50)[10:], atol=1e-15)


def test_basis_coefficients_convert_to_the_true_coefficients(design):
    frame = make_frame(seed=0)
    expected = np.arange(1.0, 11.0)
    basis = design.build_basis_matrix(design.encode_frame(frame), len(frame))
    solution = solve_least_squares(basis, build_expected_matrix(frame) @ expected)
    assert_allclose(design.convert_coefficients(solution.coefficients, solution.factorization), expected, rtol=1e-10)
