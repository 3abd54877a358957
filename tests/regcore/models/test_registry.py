import ast
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import regcore
from regcore.models.registry import get_definition, list_model_names

PROJECT_DIRECTORY = Path(__file__).parents[3]
# Lessons reuse words such as "curve" and "lasso" as keys, so only an expression that mentions a model counts.
MODEL_EXPRESSION = re.compile(r"model|definition", re.IGNORECASE)


def find_model_name_tests(source, model_names):
    """Return the line numbers where `source` compares, matches or looks up a model by one of `model_names`."""
    tree = ast.parse(source)
    constants = {
        target.id: node.value
        for node in tree.body
        if isinstance(node, ast.Assign | ast.AnnAssign)
        for target in getattr(node, "targets", None) or [node.target]
        if isinstance(target, ast.Name)
    }

    def is_name_literal(node):
        match node:
            case ast.Constant(value=value):
                return value in model_names
            case ast.Name(id=name):
                return name == "DEFAULT_MODEL" or is_name_literal(constants.get(name))
            case ast.Tuple(elts=items) | ast.List(elts=items) | ast.Set(elts=items) | ast.Dict(keys=items):
                return any(map(is_name_literal, items))
            case ast.MatchOr(patterns=items) | ast.Call(func=ast.Name(id="frozenset" | "frozendict"), args=items):
                return any(map(is_name_literal, items))
            case ast.MatchValue(value=value):
                return is_name_literal(value)
        return False

    def list_operands(node):
        match node:
            case ast.Compare():
                return [node.left, *node.comparators]
            case ast.Match():
                return [node.subject, *(case.pattern for case in node.cases)]
            case ast.Subscript(slice=ast.Attribute() as key) | ast.Call(args=[ast.Attribute() as key, *_]):
                table = node.value if isinstance(node, ast.Subscript) else getattr(node.func, "value", None)
                return [table, key]
        return []

    line_numbers = []
    for node in ast.walk(tree):
        operands = list_operands(node)
        others = [operand for operand in operands if not is_name_literal(operand)]
        if len(others) < len(operands) and any(MODEL_EXPRESSION.search(ast.unparse(other)) for other in others):
            line_numbers.append(node.lineno)
    return line_numbers


def test_no_code_outside_model_module_tests_model_name():
    violations = []
    for package in ("regcore", "regview", "pages"):
        for path in (PROJECT_DIRECTORY / package).rglob("*.py"):
            names = set(list_model_names())
            if path.parent == PROJECT_DIRECTORY / "regcore" / "models":
                names.discard(path.stem)
            violations += [f"{path}:{line}" for line in find_model_name_tests(path.read_bytes(), names)]
    assert not violations, "Read the ModelDefinition instead of testing a model's name."


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('fit.model == "tree"', [1]),
        ('keywords.get("model") not in ("ridge", "tree")', [1]),
        ('NAMES = ("tree",)\nspec.model in NAMES', [2]),
        ("definition.name == DEFAULT_MODEL", [1]),
        ('{"tree": "z"}.get(fit.model, "t")', [1]),
        ('LABELS = {"tree": "z"}\nLABELS[fit.model]', [2]),
        ('match fit.model:\n    case "tree" | "ridge": pass', [1]),
        ('regcore.fit(frame, "y", model="tree")', []),
        ('view == "tree"', []),
    ],
)
def test_name_test_detector_finds_each_form(source, expected):
    assert find_model_name_tests(source, {"tree"}) == expected


def test_model_in_one_new_module_is_available_in_fit(register_test_models):
    assert "example_rate" not in list_model_names()
    register_test_models()
    names = list_model_names()
    assert names.index("hurdle") < names.index("example_rate") < names.index("exponential")

    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=60), "years": rng.uniform(1, 50, 60), "w": rng.integers(1, 4, 60)})
    frame["y"] = rng.poisson(frame["years"] * np.exp(frame["x"] / 2 - 1))
    fit = regcore.fit(frame, "y", ["x"], "example_rate", exposure="years", weights="w")
    matrix = sm.add_constant(frame[["x"]])
    oracle = sm.GLM(frame["y"], matrix, sm.families.Poisson(), exposure=frame["years"], var_weights=frame["w"]).fit()
    assert_allclose(fit.terms["estimate"], oracle.params, rtol=1e-8)
    assert_allclose(fit.covariance, oracle.cov_params(), rtol=1e-5)
    assert_allclose(fit.predict(frame.assign(years=2 * frame["years"]))["fitted"], 2 * oracle.fittedvalues, rtol=1e-8)
    assert np.isnan(fit.predict(pd.DataFrame({"x": [0.0], "years": [np.nan]}))["fitted"].item())


def test_definition_name_must_equal_module_name(register_test_models, tmp_path):
    (tmp_path / "misnamed.py").write_text("from regcore.models.ols import DEFINITION")
    register_test_models(tmp_path)
    with pytest.raises(ValueError, match="must be 'misnamed'"):
        get_definition("misnamed")


@pytest.mark.parametrize("name", ["magic", "glm", "common.binary", "", None, ["ols"]])
def test_unknown_model_error_lists_models(name):
    with pytest.raises(regcore.DataError, match=r"no model named .* The models are ols, "):
        get_definition(name)


def test_imports_are_deferred():
    script = """
import sys, regcore
from regcore.models import registry
assert not {f"regcore.models.{name}" for name in sys.argv[1:]} & sys.modules.keys()
registry.list_definitions()
assert not {"scipy.optimize", "scipy.stats", "sklearn", "statsmodels"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script, *list_model_names()], check=True, cwd=PROJECT_DIRECTORY)
