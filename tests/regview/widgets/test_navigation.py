import subprocess
import sys

import pytest

from tests.page_driver import PROJECT_ROOT


@pytest.mark.exhaustive
def test_entry_point_imports_no_numpy_before_threads_are_limited():
    source = "import sys, regview.widgets.navigation; print('numpy' in sys.modules)"
    result = subprocess.run(
        [sys.executable, "-c", source], cwd=PROJECT_ROOT, capture_output=True, text=True, check=True
    )
    assert result.stdout.strip() == "False"
