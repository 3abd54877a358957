import numpy as np
import pandas as pd
import pytest

import regcore
from regcore.analysis import first_model, suitable_models
from regcore.limits import Limits

RNG = np.random.default_rng(0)


def test_suitable_models_depend_on_target_values():
    assert suitable_models(pd.Series(["no", "yes", None])) == ["logistic", "probit"]
    assert suitable_models(pd.Series([0, 1, 1]))[:3] == ["logistic", "probit", "ols"]
    assert "hurdle" in suitable_models(pd.Series([0, 1, 2]))
    assert not {"hurdle", "logistic"} & set(suitable_models(pd.Series([-1, 1, 2])))
    assert suitable_models(pd.Series(list("abc"))) == []


def test_first_model_notes_each_omitted_column():
    columns = {"id": range(60), "x": RNG.normal(size=60), "kind": list("abc") * 20, "flat": 1}
    columns |= {"sparse": [1, 2, None] * 20, "town": [f"t{i // 2}" for i in range(60)], "price": RNG.normal(size=60)}
    keywords, (note,) = first_model(pd.DataFrame(columns | {"remark": list("xyz") * 20}))
    assert keywords == {"target": "price", "predictors": ["x", "kind", "remark"], "model": "ols"}
    assert all(f"{name} (" in note.message for name in ("id", "flat", "sparse", "town"))


def test_first_model_respects_row_count_and_limits():
    frame = pd.DataFrame(RNG.normal(size=(12, 30)), columns=["Y", *(f"x{j}" for j in range(29))])
    assert regcore.fit(frame, **first_model(frame)[0]).summary["df_residual"] == 6
    limits = Limits(1, 100, 100, 40)
    keywords, _ = first_model(frame, limits=limits)
    assert (keywords["target"], len(regcore.fit(frame, **keywords, limits=limits).terms)) == ("Y", 3)


def test_text_only_table_has_no_target():
    with pytest.raises(regcore.DataError, match="No column can be predicted"):
        first_model(pd.DataFrame({"word": list("abc")}))


def test_integer_codes_are_neither_target_nor_predictors():
    columns = {"student": [0, 1] * 30, "y1": RNG.normal(size=60), "ZIP code": [10001, 60601, 94103] * 20}
    keywords, (note,) = first_model(pd.DataFrame(columns | {"Subject": np.repeat(range(12), 5)}))
    assert (keywords["target"], keywords["predictors"]) == ("y1", ["student"])
    assert "ZIP code and Subject (a label" in note.message
