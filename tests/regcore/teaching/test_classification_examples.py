import pytest

import regcore
from regcore.teaching import classification_examples


def fit_logistic(dataset, **options):
    return regcore.fit(dataset.frame, dataset.target, dataset.predictors, "logistic", **options)


@pytest.mark.parametrize(
    ("generate_dataset", "degree", "expected"),
    [
        (classification_examples.generate_exam, 1, [-5, 1]),
        (classification_examples.generate_machine_parts, 2, [4 - 0.8 * (0.25 + 0.09), 0.8, -0.8, 0.48, -0.8]),
    ],
)
def test_large_sample_recovers_true_coefficients(generate_dataset, degree, expected):
    fit = fit_logistic(generate_dataset(n=50_000), degree=degree)
    assert fit.terms["estimate"].tolist() == pytest.approx(expected, rel=0.08)


@pytest.mark.parametrize("seed", range(5))
def test_separation_holds_for_any_seed(seed):
    assert fit_logistic(classification_examples.generate_separated_parts(seed)).summary["separation"] == "complete"
    tutoring_fit = fit_logistic(classification_examples.generate_tutoring(seed))
    assert tutoring_fit.summary["separation"] == "quasi-complete"
    assert tutoring_fit.terms["estimate"].isna().tolist() == [False, False, False, True]
