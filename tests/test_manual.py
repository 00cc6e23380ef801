"""Runs the examples in the README and under docs/.

A page's `sh` and `python` blocks run in order, in a folder of sample files. `slow` after the language
leaves a block to the opt-in tier, and `file=NAME` writes it to a file. Other languages are not run.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import skimage.data

from latticeseg.images import write_image, write_labels

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCE = re.compile(r"^(?P<indent> *)```(?P<info>.*)\n(?P<code>(?:.*\n)*?) *```$", re.MULTILINE)


def blocks(page):
    """Each block's first line number, the words after its fence, and its text."""
    text = page.read_text(encoding="utf-8")
    for found in FENCE.finditer(text):
        code = re.sub(f"(?m)^{found['indent']}", "", found["code"])
        yield text.count("\n", 0, found.start("code")) + 1, shlex.split(found["info"]) or [""], code


def tiers():
    for page in PAGES:
        speeds = {"slow" in words for _, words, _ in blocks(page) if words[0] in ("sh", "python")}
        for slow in sorted(speeds):
            marks = [pytest.mark.slow] if slow else []
            yield pytest.param(page, slow, marks=marks, id=page.stem + "-slow" * slow)


@pytest.fixture
def samples(tmp_path, monkeypatch, write_video):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    Path("examples").symlink_to(ROOT / "examples")
    photo = skimage.data.astronaut()[:384:4, ::4].copy()
    write_image("photo.png", photo)
    write_labels("labels.png", photo[..., 1] // 64)
    frames = [np.roll(photo, 8 * index, axis=1) for index in range(3)]
    for index, frame in enumerate(frames):
        write_image(f"photos/{index}.png", frame)
    write_video(Path("clip.mp4"), frames, "mpeg4", "yuv420p")


@pytest.mark.parametrize(("page", "slow"), list(tiers()))
def test_a_pages_examples_run(page, slow, samples):
    names = {"__name__": "__main__"}
    for line, words, code in blocks(page):
        file = next((word.removeprefix("file=") for word in words if word.startswith("file=")), None)
        if file:
            Path(file).write_text(code, encoding="utf-8")
        elif "slow" in words and not slow:
            continue
        elif words[0] == "python":
            exec(compile("\n" * (line - 1) + code, page, "exec"), names)
        elif words[0] == "sh":
            ran = subprocess.run(["bash", "-eo", "pipefail", "-c", code], capture_output=True, text=True)
            assert ran.returncode == 0, f"{page.name}:{line}\n{code}\n{ran.stdout}{ran.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_links_lead_to_files(page):
    prose = FENCE.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", re.sub("`[^`\n]*`", "", prose))
    assert [target for target in targets if not (page.parent / target).exists()] == []
