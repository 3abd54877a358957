"""Reference answers, read from REGCORE_REFERENCE or ../shared/reference. Tests that need it skip where it is absent."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

import regcore

REFERENCE_DIRECTORY = Path(os.environ.get("REGCORE_REFERENCE", Path(__file__).parents[2] / "shared" / "reference"))
SKIP_REASON = f"no reference answers in {REFERENCE_DIRECTORY}; set REGCORE_REFERENCE to their directory"


def get_path(name):
    if not REFERENCE_DIRECTORY.is_dir():
        pytest.skip(SKIP_REASON)
    return REFERENCE_DIRECTORY / name


def load_json(name):
    return json.loads(get_path(name).read_text(encoding="utf-8"))


def read_frame(name):
    return regcore.read_table(get_path(name)).frame


def list_r_cases(*families):
    """Return test parameters, one for each of R's fits in `families`."""
    if not REFERENCE_DIRECTORY.is_dir():
        return [pytest.param(None, marks=pytest.mark.skip(reason=SKIP_REASON))]
    cases = load_json("r_reference.json")["cases"]
    return [pytest.param(case, id=case["id"]) for case in cases if case["family"] in families]


def read_r_frame(case):
    frame = read_frame(f"datasets/{case['dataset']}")
    return frame.query(case["subset"]) if "subset" in case else frame


def load_applied_case(case_id):
    """Return the frame and the description of the applied case `case_id`, with R's answers under "expected"."""
    case = next(case for case in load_json("applied/cases.json")["cases"] if case["id"] == case_id)
    return read_frame(f"applied/{case['dataset']}"), case


def load_hard_case(name):
    """Return the frame and the description of the numerically hard case `name`."""
    case = next(case for case in load_json("hard/cases.json")["cases"] if case["name"] == name)
    return read_frame(f"hard/{case['file']}"), case


def count_correct_digits(actual, certified):
    """Return the minimum number of significant digits in which `actual` agrees with `certified`."""
    certified = np.asarray(certified, float)
    error = np.abs(np.asarray(actual) - certified) / np.where(certified == 0, 1, np.abs(certified))
    return float(-np.log10(max(error.max(), 1e-16)))
