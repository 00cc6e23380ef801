import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_the_soc_elaborates_with_the_core_in_it(tmp_path):
    example = Path(__file__).parents[2] / "examples" / "litex_soc.py"
    done = subprocess.run([sys.executable, example, tmp_path], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0 and "the core is at 0x80000000" in done.stdout, done.stderr
    soc = (tmp_path / "soc/inspector.v").read_text()
    assert "latticeseg_core latticeseg_core(" in soc and ".m_axis_objects_tdata" in soc
