"""A formula as the current model of a project."""

import pytest

from regcore import analysis
from regcore.project import edits
from regview.workbench.equations import format_equations
from regview.workbench.figures import build_coefficient_plot
from regview.workbench.interpretation import interpret_terms


@pytest.mark.parametrize("formula", ["y ~ ns(x, 3) * kind", "scale(y) ~ x:kind + exp(scale(x))"])
def test_results_follow_the_formula(project, formula):
    project.update_spec(edits.update_model, project.analysis.model, {"formula": formula})
    result = project.analysis
    assert result.fit.spec.terms.formula == formula
    assert result.fitted_predictors == ["x", "kind"]
    assert result.checks
    assert len(interpret_terms(result)) == len(result.fit.terms)
    assert result.fit.terms.index[-1] in format_equations(result.fit)[0]
    assert build_coefficient_plot(result)
    assert analysis.effect(result.fit, "x", result.plotted_positions).partner == "kind"
    assert project.build_prediction().predictions["fitted"].notna().all()
