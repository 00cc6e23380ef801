import os
import shutil
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from latticeseg.images import read_frames, read_labels
from latticeseg_tools.batch.sources import find_sources, frame_name

MEANS = np.array([[30, 40, 20], [150, 90, 120], [200, 230, 190]])


def scene(left, right, seed=0, side=32):
    """Two classes side by side, and their truth."""
    truth = np.where(np.arange(side) < side // 2, left, right)[None].repeat(side, 0)
    return (MEANS[truth] + np.random.default_rng(seed).normal(0, 4, (side, side, 3))).astype(np.uint8), truth


def save(path, left=0, right=2):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(scene(left, right)[0]).save(path)


def listing(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("[!.]*") if path.is_file())


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def segment(cli):
    return lambda *words: cli("segment", "--classes", 2, "--jobs", 1, "--json", *words)


def counts(ran):
    return ran.report["written"], ran.report["skipped"], ran.report["failed"]


def test_a_bad_file_does_not_stop_the_rest(segment):
    for name in ("a.png", "c.JPG", "deep/d e.bmp", ".hidden/x.png"):
        save(f"in/{name}")
    Path("in/b.png").write_bytes(Path("in/a.png").read_bytes()[:200])
    Path("in/notes.txt").write_text("no image")
    np.save("in/nan.npy", np.full((4, 4), np.nan))
    ran = segment("in", "absent.png", "-o", "out", "--overlay", "seen", "--table", "out")
    assert ran.status == 1 and counts(ran) == (3, 0, 3) and len(ran.err.splitlines()) == 3
    assert {error["input"] for error in ran.report["errors"]} == {"in/b.png", "in/nan.npy", "absent.png"}
    assert listing("seen") == ["a.png", "c.png", "deep/d e.png"] and len(listing("out")) == 6
    assert np.array_equal(read_labels("out/deep/d e.png"), scene(0, 1)[1])


def test_a_rerun_redoes_exactly_what_is_stale(segment):
    for name in "abcde":
        save(f"in/{name}.bmp")
    assert counts(segment("in", "-o", "out")) == (5, 0, 0)
    assert counts(segment("in", "-o", "out")) == (0, 5, 0)
    before = Path("in/a.bmp").stat()
    save("in/a.bmp", 2, 0)
    os.utime("in/a.bmp", ns=(before.st_atime_ns, before.st_mtime_ns))
    Path("out/b.png").unlink()
    Path("out/c.png").write_bytes(Path("out/c.png").read_bytes()[:400])
    Path("out/mine.txt").write_text("kept")
    assert counts(segment("in", "-o", "out")) == (3, 2, 0)
    assert np.array_equal(read_labels("out/a.png"), scene(1, 0)[1])
    assert Path("out/mine.txt").read_text() == "kept"
    for change in (["--stages", 2], ["--engine", "fixed"], ["--overlay", "seen"], ["--shared-model"]):
        assert counts(segment("in", "-o", "out", *change)) == (5, 0, 0)
    assert counts(segment("in", "-o", "out", "--shared-model")) == (0, 5, 0)


def test_inputs_with_one_stem_get_their_own_outputs(segment):
    for name in ("x/a.png", "x/a.bmp", "y/a.png", "y/b.png"):
        save(name)
    assert counts(segment("x", "y", "y/b.png", "-o", "out")) == (4, 0, 0)
    assert listing("out") == ["a.bmp.png", "b.png", "x_a.png.png", "y_a.png.png"]


STEMS = st.sampled_from(["a", "A", "a.png", "a-000000", "a.png-000001", "x_a.png", "é", "e\u0301"])


@given(
    st.sets(
        st.tuples(st.sampled_from(["x", "y", "z/x"]), STEMS, st.sampled_from([".png", ".tif"])), min_size=1
    )
)
def test_no_two_images_or_frames_share_a_name(parts):
    names = find_sources([Path(parent, stem + suffix) for parent, stem, suffix in parts], []).values()
    outputs = [one.lower() for name in names for one in (name, frame_name(name, 0), frame_name(name, 1))]
    assert len(set(outputs)) == 3 * len(parts)


def test_inputs_and_their_neighbours_are_safe(segment):
    save("in/a.bmp")
    save("in/a.png", 2, 1)
    save("in/b.bmp")
    original = Path("in/a.png").read_bytes()
    assert segment("in", "-o", "in").refused("both an input and an output")
    assert segment("in/a.png", "in/b.bmp", "-o", "in").refused("also an input")
    assert segment("in", "-o", "out", "--overlay", "out").refused("another output")
    assert segment("in/a.bmp", "in/b.bmp", "-o", "in").refused("in/a.png")
    assert counts(segment("in/b.bmp", "-o", "in")) == (1, 0, 0)
    assert counts(segment("in/b.bmp", "-o", "in", "--stages", 1)) == (1, 0, 0)
    assert Path("in/a.png").read_bytes() == original


def test_an_output_folder_inside_the_input_is_not_read(segment):
    save("in/a.png")
    segment("in", "-o", "in/out")
    assert counts(segment("in", "-o", "in/out")) == (0, 1, 0)


@pytest.mark.parametrize(
    "earlier", ["in -o in/two/ --overlay in/seen", "in/a.png -o in/b.npy --overlay in/b.jpg"]
)
def test_earlier_outputs_are_no_inputs(segment, earlier):
    save("in/a.png")
    segment(*earlier.split())
    ran = segment("in", "-o", "out")
    assert listing("out") == ["a.png"] and "passed over 2 files" in ran.err


def test_linked_folders_are_read_once_and_loops_and_pipes_are_not(segment):
    for name in ("in/real/a.png", "far/b.png", "beside.png"):
        save(name)
    links = {
        "again": "real",
        "far": "../far",
        "real/up": "..",
        "out": "..",
        "self": "self",
        "../far/back": "../in",
    }
    for name, target in links.items():
        Path("in", name).symlink_to(target)
    os.mkfifo("in/pipe.png")
    ran = segment("in", "in/pipe.png", "-o", "out")
    assert counts(ran) == (2, 0, 0) and listing("out") == ["far/b.png", "real/a.png"]
    assert all(f"in/{name}," in ran.err for name in ("again", "real/up", "out", "far/back", "pipe.png"))
    assert segment("in/pipe.png", "-o", "a.png").refused("pipe")


@pytest.mark.parametrize(
    "line",
    [
        "a.png -o loop.png",
        "a.png -o loop.png/",
        "a.png -o loop.png/a.png",
        "a.png -o b.png --model loop.png",
        "loop.png -o b.png",
        "loop.png/a.png -o out/",
    ],
)
def test_a_loop_of_links_gets_one_line(segment, line):
    save("a.png")
    Path("loop.png").symlink_to("loop.png")
    ran = segment(*line.split())
    assert ran.status and len(ran.err.splitlines()) == 1 and "loop.png" in ran.err


STORY = [(0, 0), (0, 1), (1, 2), (2, 0), (2, 2)]


@pytest.mark.parametrize("name", ["clip.mkv", "clip.tif"])
def test_labels_mean_the_same_in_every_frame(segment, write_video, name):
    frames, truths = zip(*(scene(*sides, seed) for seed, sides in enumerate(STORY)), strict=True)
    if name == "clip.mkv":
        write_video(Path(name), frames)
    else:
        Image.fromarray(frames[0]).save(name, save_all=True, append_images=map(Image.fromarray, frames[1:]))
    assert segment(name, "-o", "out.png").refused("name a folder")
    assert counts(segment(name, "-o", "out", "--classes", 3)) == (5, 0, 0)
    Path("out/clip-000002.png").unlink()
    assert counts(segment(name, "-o", "out", "--classes", 3)) == (1, 4, 0)
    assert np.array_equal([read_labels(f"out/clip-{index:06}.png") for index in range(5)], truths)


def test_one_object_table_holds_every_file_and_frame_also_on_a_rerun(segment, write_video):
    save("in/a.png")
    Image.fromarray(np.dstack([scene(0, 2)[0], np.uint8(255 * (scene(0, 1)[1].T > 0))])).save("in/b.png")
    Path("in/bad.png").touch()
    write_video(Path("in/clip.mkv"), [scene(0, 2)[0], scene(2, 2)[0]])
    expected = [
        "file,frame,label,area,left,top,right,bottom,x,y",
        "in/a.png,0,0,512,0,0,16,32,7.5,15.5",
        "in/a.png,0,1,512,16,0,32,32,23.5,15.5",
        "in/b.png,0,0,256,0,16,16,32,7.5,23.5",
        "in/b.png,0,1,256,16,16,32,32,23.5,23.5",
        "in/clip.mkv,0,0,512,0,0,16,32,7.5,15.5",
        "in/clip.mkv,0,1,512,16,0,32,32,23.5,15.5",
        "in/clip.mkv,1,1,1024,0,0,32,32,15.5,15.5",
    ]
    for tally in ((4, 0, 1), (1, 3, 1)):
        assert counts(segment("in", "-o", "out", "--object-table", "out/objects.csv")) == tally
        assert Path("out/objects.csv").read_text().splitlines() == expected
        Path("out/clip-000000.png").unlink()


def test_a_changed_mask_redoes_a_batch_and_shapes_its_shared_model(segment):
    Path("in").mkdir()
    image, truth = scene(0, 1)
    image[:16] = 255
    np.save("in/a.npy", image)
    np.save("mask.npy", image[..., 0] < 255)
    assert counts(segment("in", "-o", "out", "--shared-model")) == (1, 0, 0)
    for change in (["--mask", "mask.npy"], ["--no-data", 255]):
        assert counts(segment("in", "-o", "out", "--shared-model", *change)) == (1, 0, 0)
        assert counts(segment("in", "-o", "out", "--shared-model", *change)) == (0, 1, 0)
        assert np.array_equal(read_labels("out/a.png"), np.where(image[..., 0] < 255, truth, 255))


def test_files_of_a_format_that_is_not_read_are_not_passed_over_in_silence(segment):
    Path("in").mkdir()
    Path("in/IMG_1.HEIC").touch()
    assert segment("in", "-o", "out").refused("IMG_1.HEIC", "not read", "PNG")
    save("in/a.png")
    ran = segment("in", "-o", "out")
    assert counts(ran) == (1, 0, 0) and "IMG_1.HEIC" in ran.err


def test_a_set_of_mixed_sizes_and_depths_gets_one_model(segment):
    Path("in").mkdir()
    scenes = [scene(*sides, side=24 + 8 * index) for index, sides in enumerate(STORY)]
    for index, (image, _) in enumerate(scenes):
        np.save(f"in/{index}.npy", image * np.uint16(257) if index == 3 else image)
    segment("in", "-o", "out", "--classes", 3, "--save-model", "model.json", "--format", "npy")
    segment("in", "-o", "again", "--classes", 3, "--model", "model.json", "--format", "npy")
    for index, (_, truth) in enumerate(scenes):
        assert np.array_equal(np.load(f"out/{index}.npy"), truth)
        assert np.array_equal(np.load(f"again/{index}.npy"), truth)


def test_deep_video_keeps_its_depth(write_video):
    frame = np.random.default_rng(0).integers(0, 65536, (16, 16, 3), np.uint16)
    write_video(Path("deep.mkv"), [frame], layout="gbrp16le")
    assert np.array_equal([decode() for decode in read_frames("deep.mkv")], [frame])


def test_a_cut_video_and_a_missing_extra_are_reported(segment, write_video, monkeypatch):
    write_video(Path("clip.mp4"), [scene(0, 1, seed)[0] for seed in range(9)], "mpeg4", "yuv420p")
    Path("cut.mp4").write_bytes(Path("clip.mp4").read_bytes()[:900])
    ran = segment("cut.mp4", "clip.mp4", "-o", "out")
    assert counts(ran) == (9, 0, 1) and len(ran.err.splitlines()) == 1 and "cut.mp4" in ran.err
    monkeypatch.setitem(sys.modules, "av", None)
    assert "pip install 'latticeseg[video]'" in segment("clip.mp4", "-o", "out").err


def test_memory_does_not_grow_with_a_videos_length(segment, write_video):
    frame, peaks = scene(0, 2, side=128)[0], []
    for length in (2, 64, 256):
        write_video(Path("clip.mkv"), [frame] * length)
        tracemalloc.start()
        assert counts(segment("clip.mkv", "-o", "out")) == (length, 0, 0)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        shutil.rmtree("out")
    assert peaks[2] - peaks[1] < 20 * frame.nbytes


def test_processes_and_a_dask_cluster_write_the_same_files(segment):
    from distributed import LocalCluster

    for index, sides in enumerate([(0, 1), (2, 1), (2, 0)]):
        save(f"in/{index}.png", *sides)
    Path("in/bad.png").touch()
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        assert counts(segment("in", "-o", "dask", "--scheduler", cluster.scheduler_address)) == (3, 0, 1)
    assert counts(segment("in", "-o", "local", "--jobs", 2)) == (3, 0, 1)
    for index, sides in enumerate([(0, 1), (1, 0), (1, 0)]):
        for out in ("dask", "local"):
            assert np.array_equal(read_labels(f"{out}/{index}.png"), scene(*sides)[1])
