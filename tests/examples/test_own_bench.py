import subprocess
import sys
from pathlib import Path


def test_it_passes_under_plain_pytest(tmp_path):
    example = Path(__file__).parents[2] / "examples" / "own_bench"
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-s",
        "-p",
        "no:cacheprovider",
        f"--basetemp={tmp_path}/run",
        example,
    ]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert ran.returncode == 0 and "TESTS=1 PASS=1" in ran.stdout, ran.stdout
