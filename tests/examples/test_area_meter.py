import re
import runpy
from pathlib import Path


def test_the_example_design_agrees_with_the_reference(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "area_meter.py"), run_name="__main__")
    areas = dict(re.findall(r"(\w+): (\d+)", capsys.readouterr().out))
    assert int(areas["gateware"]) == int(areas["reference"]) > 0
