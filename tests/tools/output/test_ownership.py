import hashlib
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from latticeseg._support import files
from latticeseg._support.errors import LatticesegError
from latticeseg.images import read_labels, write_image
from latticeseg_tools.commands import verilog
from latticeseg_tools.output.ownership import Ownership

PHOTO = np.repeat(np.uint8([20, 120, 220]), 4)[None].repeat(12, 0)
RELEASED = Path(__file__).parents[2] / "reference/released/v1"
IN_PLACE = "verilog --config ip/latticeseg_core.toml -o ip"


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        write_image(f"in/{name}.png", PHOTO)
    return lambda line: cli(*line.split(), "--json", *["--jobs", 1] * line.startswith("segment"))


@pytest.fixture
def no_gateware(monkeypatch):
    """The files of an IP folder that are slow to make get other contents."""

    def write_folder(recipe, folder):
        recipe.save(folder)
        for suffix in ("v", "md"):
            (folder / f"{recipe.name}.{suffix}").write_text(repr(recipe.params))
        return []

    monkeypatch.setattr(verilog, "write_folder", write_folder)


def tree(folder="."):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def edit(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


@pytest.mark.parametrize(
    ("line", "mine"),
    [
        ("segment in -o out", "out/b.png"),
        ("segment in -o out --overlay seen", "seen/b.png"),
        ("segment in -o out --table rows", "rows/b.csv"),
        ("segment in/a.png pages.tif -o out", "out/pages-000001.png"),
        ("segment in/a.png -o a.png --method pyramid --save-levels up", "up/a-level1.png"),
        ("compare in/a.png -o belt.html", "belt.json"),
        ("verilog --stages 1 -o ip", "ip/latticeseg_core.v"),
        ("verilog --stages 1 -o ip", "ip/latticeseg_core.md"),
    ],
)
def test_a_users_file_stays_unless_overwrite_is_given_and_ours_do_not(run, no_gateware, line, mine):
    Image.fromarray(PHOTO).save("pages.tif", save_all=True, append_images=[Image.fromarray(PHOTO)])
    files.write_text(mine, "mine")
    before = tree()
    assert run(line).refused(mine, "--overwrite") and tree() == before
    assert run(f"{line} --overwrite").status == 0 and Path(mine).read_bytes() != b"mine"
    assert run(f"{line} --classes 2").status == 0


@pytest.mark.parametrize(
    ("line", "mine"),
    [
        ("build --board icebreaker -o out", "out/latticeseg_top.bin"),
        ("run in/a.png --port absent", "a.labels.png"),
        ("explore in/a.png --board ulx3s --video 720p60 -o belt.toml", "belt.svg"),
        ("bench shapes --plots out", "out/shapes-energy.png"),
    ],
)
def test_long_work_is_refused_before_it_starts(run, line, mine):
    files.write_text(mine, "mine")
    assert run(line).refused(mine, "--overwrite")


def test_a_file_that_is_named_is_replaced_and_gains_no_neighbour(run):
    for name in ("out/a.png", "out/a.csv"):
        files.write_text(name, "mine")
    assert run("segment in/a.png -o out/a.png --table out/a.csv").status == 0
    assert sorted(map(str, tree("out"))) == ["a.csv", "a.png"]
    assert run("segment in -o out --table out").report["written"] == 2


def test_a_moved_batch_is_redone_without_its_journal_but_a_painted_map_is_the_users(run):
    run("segment in -o first --classes 3")
    shutil.copytree("first", "out")
    Path("out/.latticeseg-journal").unlink()
    assert run("segment in -o out --classes 3").report["written"] == 2
    painted = Image.open("out/b.png")
    painted.putpixel((0, 0), 2)
    painted.save("out/b.png")
    assert run("segment in -o out --classes 3").refused("out/b.png has changed")
    assert read_labels("out/b.png")[0, 0] == 2


def test_the_rule_holds_where_a_command_did_not_ask_beforehand(run):
    with files.overseen(Ownership()), pytest.raises(LatticesegError, match="--overwrite"):
        write_image("in/a.png", PHOTO.T)


def test_a_rewritten_ip_folder_is_as_a_new_one_but_for_the_users_files(run):
    run("verilog --fit in/a.png --stages 1 --classes 2 -o ip")
    Path("ip/latticeseg_core_wrapper.v").write_text("mine")
    for folder in ("ip", "new"):
        assert (
            run(f"verilog --stages 1 --classes 2 --channels 1 --no-control --size 9x9 -o {folder}").status
            == 0
        )
    assert tree("ip") == tree("new") | {Path("latticeseg_core_wrapper.v"): b"mine"}
    assert not Path("ip/latticeseg_core.h").exists()


def test_an_ip_folder_is_made_again_in_place_and_keeps_the_users_edits(run, no_gateware):
    run("verilog --fit in/a.png --stages 1 -o ip")
    before = tree("ip")
    assert run(IN_PLACE).status == 0 and tree("ip") == before
    edit("ip/latticeseg_core_model.json", "{\n", "{\n\n")
    assert run(f"{IN_PLACE} --stages 2").report["stages"] == 2
    edit("ip/latticeseg_core.toml", "stages = 2", "stages = 3  # as agreed")
    assert run(IN_PLACE).report["stages"] == 3
    assert run(f"{IN_PLACE} --lanes 2").refused("latticeseg_core.toml", "--overwrite")
    assert "as agreed" in Path("ip/latticeseg_core.toml").read_text()
    assert Path("ip/latticeseg_core_model.json").read_text().startswith("{\n\n")


def test_a_folder_of_the_first_release_is_backed_up_and_rewritten(run, no_gateware):
    shutil.copytree(RELEASED, "ip", ignore=lambda _, names: [name for name in names if "core" not in name])
    Path("ip/latticeseg_core.v").write_text("tuned by hand")
    assert run(f"{IN_PLACE} --lanes 2").report["lanes"] == 2
    with zipfile.ZipFile("ip/latticeseg-0.1.0-backup.zip") as backup:
        assert backup.read("latticeseg_core.v") == b"tuned by hand"
    assert run(IN_PLACE).err == ""


def test_a_batch_of_the_first_release_is_known_by_its_journal(run):
    contents = {"in/out/a.png": b"labels", "seen/a.png": b"overlay"}
    files.write_files({Path(name): content for name, content in contents.items()})
    digests = [hashlib.sha256(hashlib.sha256(each).digest()).hexdigest()[:32] for each in contents.values()]
    Path("in/out/.latticeseg-journal").write_text(" ".join(["0" * 32, *digests]) + "\n")
    assert run("segment in -o other").report["failed"] == 0
    assert run("segment in -o in/out --overlay seen").report["written"] == 2
