import os
import stat
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from latticeseg._support import files
from latticeseg._support.cache import cache_folder, cached_build
from latticeseg._support.errors import LatticesegError
from latticeseg._support.extras import require


def tree(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), files.atomic_write(tmp_path / "a.txt") as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert tree(tmp_path) == {"a.txt": "old"}


def test_a_write_follows_a_link_and_keeps_the_mode(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    files.write_text(tmp_path / "link", "new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_text() == "new"
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o600


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=files.write_text, args=(tmp_path / "pipe", "text")).start()
    assert (tmp_path / "pipe").read_text() == "text" and (tmp_path / "pipe").is_fifo()


def test_files_that_belong_together_are_written_all_or_none(tmp_path):
    (tmp_path / "file").write_text("x")
    with pytest.raises(LatticesegError, match="not a folder"):
        files.write_files({tmp_path / "a": b"a", tmp_path / "file" / "b": b"b"})
    assert tree(tmp_path) == {"file": "x"}


def test_a_folder_gains_files_and_loses_none(tmp_path):
    for name in ("mine", "core.v"):
        (tmp_path / name).write_text("old")
    with files.atomic_folder(tmp_path) as scratch:
        files.write_text(scratch / "core.v", "new")
        files.write_text(scratch / "sub" / "x", "new")
    assert tree(tmp_path) == {"mine": "old", "core.v": "new", "sub/x": "new"}
    with pytest.raises(LatticesegError, match="an input"):
        with files.atomic_folder(tmp_path, [tmp_path / "mine"]) as scratch:
            for name in ("core.v", "mine"):
                (scratch / name).write_text("newer")
    assert tree(tmp_path) == {"mine": "old", "core.v": "new", "sub/x": "new"}


def test_a_failed_folder_never_appears(tmp_path):
    with pytest.raises(KeyboardInterrupt), files.atomic_folder(tmp_path / "a" / "b") as scratch:
        (scratch / "half").touch()
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_an_input_is_known_under_any_name(tmp_path):
    (tmp_path / "in").touch()
    (tmp_path / "soft").symlink_to("in")
    (tmp_path / "hard").hardlink_to(tmp_path / "in")
    for name in ("in", "soft", "hard", "new/../in"):
        with pytest.raises(LatticesegError, match="also an input"):
            files.check_outputs([tmp_path / name], [tmp_path / "in"])
    with pytest.raises(LatticesegError, match="another output"):
        files.check_outputs([tmp_path / "out", tmp_path / "out"])


def test_concurrent_callers_share_one_build_and_a_new_key_gets_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("LATTICESEG_CACHE", str(tmp_path))
    builds = []

    def build(folder):
        builds.append(folder)
        time.sleep(0.1)
        (folder / "made").write_text("whole")

    def read(key):
        return (cached_build("kind", key, build) / "made").read_text()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, [["ab", "c"]] * 4)) == ["whole"] * 4
    assert len(builds) == 1
    read(["a", "bc"])
    assert len(builds) == 2


def test_an_interrupted_build_does_not_poison_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LATTICESEG_CACHE", str(tmp_path))

    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached_build("kind", [], interrupted)
    assert tree(cached_build("kind", [], lambda folder: (folder / "made").touch())) == {"made": ""}


def test_an_unwritable_home_gets_a_private_temporary_cache(tmp_path, monkeypatch):
    (tmp_path / "home").touch()
    monkeypatch.delenv("LATTICESEG_CACHE", raising=False)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    folder = cache_folder()
    assert folder.parent == tmp_path and stat.S_IMODE(folder.stat().st_mode) == 0o700
    folder.chmod(0o777)
    with pytest.raises(LatticesegError, match="open to other users"):
        cache_folder()


def test_a_missing_extra_prints_its_install_command():
    with pytest.raises(LatticesegError, match=r"pip install 'latticeseg\[video\]'"):
        require("not_installed_here", "video")
