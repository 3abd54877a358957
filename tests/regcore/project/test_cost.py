import numpy as np
import pandas as pd
import pytest

import regcore
from regcore.models.spec import ModelSpec
from regcore.project import DataFile, FileSource, cost


@pytest.mark.parametrize(
    "keywords",
    [
        {"target": "y", "predictors": ["x", "site"], "degree": 3, "interactions": [["x", "site"]]},
        {"target": "y", "predictors": ["x", "batch"], "categorical": ["batch"]},
        {"formula": "y ~ poly(x, 2) * site + factor(batch) + log(x)"},
    ],
)
def test_estimated_term_count_matches_fit(keywords):
    rng = np.random.default_rng(0)
    columns = {"x": rng.random(200), "site": rng.choice(list("abcde"), 200), "batch": rng.integers(0, 7, 200)}
    frame = pd.DataFrame(columns | {"y": rng.random(200)})
    table = DataFile(FileSource("table.csv"), frame.to_csv(index=False).encode()).table
    expected = len(regcore.fit(frame, **keywords).terms)
    assert cost._estimate_term_count(ModelSpec.from_keywords(**keywords), table) == expected
