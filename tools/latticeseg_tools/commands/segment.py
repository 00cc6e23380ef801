"""Label the pixels of images, folders, multi-page files or video.

  latticeseg segment photo.jpg -o labels.png --classes 5 --overlay seen.png
  latticeseg segment photos/ clip.mp4 -o out/

One still image goes to a file: an indexed PNG or TIFF (16-bit past 256 labels) or .npy, by suffix.
Anything more goes to a folder, and then --overlay and --table name folders too. A bad file does not
stop the rest, and a rerun skips what is already right. The frames of one file share their classes.
"""

import argparse
import dataclasses
import time
from pathlib import Path

from latticeseg import images, storage
from latticeseg._support import files, progress
from latticeseg._support.errors import LatticesegError
from latticeseg.lattice.model import ClassModel
from latticeseg.methods.inputs import Initial, check_classes
from latticeseg.params import GROUPS, HARDWARE_GROUPS, Params
from latticeseg.picture.masks import Masking
from latticeseg_tools.arguments import shared
from latticeseg_tools.arguments.needs import Need
from latticeseg_tools.batch.runner import Batch, Folders, with_shared_model
from latticeseg_tools.batch.segmenter import Segmenter, Targets
from latticeseg_tools.batch.shared_model import fit_shared_model
from latticeseg_tools.batch.sources import find_sources
from latticeseg_tools.batch.tables import TABLE_SUFFIXES, ObjectTable
from latticeseg_tools.output.outcome import Outcome

HELP_GROUPS = [group for group in GROUPS if group not in HARDWARE_GROUPS]
OUTPUTS = ("output", "tinted", "table", "object_table", "save_model", "save_config")
_MODEL_KEYS = ("means", "variances", "scale", "names", "labels")
NEEDS = [
    Need(["shared_model"], "with --model", lambda run: not run.model),
    Need(["scheduler"], "on one output file", lambda run: _to_folder(run.output)),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="IMAGE", help="image files, videos, or folders of them")
    add("-o", "--output", required=True, metavar="OUT", help="the label file, or a folder")
    shared.add_engine(parser)
    shared.add_model(parser)
    add("--save-model", type=Path, metavar="FILE.json", help="save the classes; a set gets one model")
    add("--save-config", type=Path, metavar="FILE.toml", help="save the options, for --config")
    add("--shared-model", action="store_true", help="fit one model to all inputs, so that labels agree")
    add("--marks", type=Path, metavar="FILE", help="strokes on the image, which teach and hold its classes")
    add("--initial", type=Path, metavar="FILE", help="start from this label map, or refine probabilities")
    add("--logits", type=Path, metavar="FILE.npy", help="refine a network's logits")
    add("--edges", type=Path, metavar="FILE", help="an edge mask for --method boundary; zero is no edge")
    shared.add_flat(parser)
    add("--mask", type=Path, metavar="FILE", help="label only where this is not black; the rest is 255")
    shared.add_no_data(parser)
    add(
        "--overlay",
        dest="tinted",
        type=Path,
        metavar="FILE",
        help="also write the image tinted by its labels",
    )
    add("--table", type=Path, metavar="FILE", help="also write each label's area, box, colour and neighbours")
    add("--object-table", type=Path, metavar="FILE", help="also write one table of all connected objects")
    add("--save-levels", type=Path, metavar="DIR", help="also write each level of --method pyramid")
    add("--format", choices=("png", "npy", "tif"), help="type of the label files in a folder [default png]")
    shared.add_executor(parser)


def run(args: argparse.Namespace, params: Params) -> Outcome:
    if args.save_levels and params.method != "pyramid":
        raise LatticesegError(f"method {params.method} has no levels to save; add --method pyramid")
    if params.method == "regions" and (args.save_model or args.shared_model):
        raise LatticesegError("method regions has no class model to save or share; choose another method")
    if args.object_table:
        images.checked_suffix(args.object_table, TABLE_SUFFIXES)
    if model := shared.model_of(args):
        params = params.replace(classes=model.classes)
    outcome = (_run_batch if _to_folder(args.output) else _run_one)(args, params, model, Path(args.output))
    if args.save_config:
        storage.save_config(args.save_config, params)
    return outcome


def _to_folder(output: str) -> bool:
    return output.endswith("/") or Path(output).is_dir() or not Path(output).suffix


def _segmenter(args: argparse.Namespace, params: Params, model: ClassModel | None) -> Segmenter:
    initial = args.initial and images.read_start(args.initial)
    mask = args.mask and images.read_valid(args.mask)
    if initial is not None and initial.ndim == 2 and model is None and "classes" in args.options:
        void = ~mask if mask is not None and mask.shape == initial.shape else None
        found = Initial.of(initial, (len(initial), initial.shape[1]), void=void).classes
        check_classes(params.classes, found, args.initial, spare=True)
    edges = args.edges and images.read_mask(args.edges)
    readers = {"marks": images.read_marks, "logits": images.read_start}
    guidance = {name: read(path) for name, read in readers.items() if (path := getattr(args, name))}
    flat, masking = shared.flat_of(args), Masking(mask, args.no_data)
    return Segmenter(params, args.engine, model, initial, edges, flat, masking, guidance)


def _object_table(args: argparse.Namespace, params: Params, model: ClassModel | None) -> ObjectTable | None:
    names = model.names_by_label if model else None
    return args.object_table and ObjectTable(args.object_table, params.min_area, params.connectivity, names)


def _run_one(args: argparse.Namespace, params: Params, model: ClassModel | None, output: Path) -> Outcome:
    source, started = args.inputs[0], time.perf_counter()
    if source.is_fifo():
        raise LatticesegError(f"{source} is a pipe, and an image is read more than once; save it to a file")
    if len(args.inputs) > 1 or source.is_dir() or images.has_frames(source):
        raise LatticesegError(
            f"{output} can hold one label map, but there are several images or frames;"
            f" name a folder, as in -o {output.with_suffix('')}/"
        )
    images.checked_suffix(output, (f".{args.format}",) if args.format else images.LABEL_SUFFIXES)
    for path, suffixes in ((args.tinted, images.PICTURE_SUFFIXES), (args.table, TABLE_SUFFIXES)):
        if path:
            images.checked_suffix(path, suffixes)
    targets = Targets(output, args.tinted, args.table, args.save_levels and args.save_levels / output.name)
    outputs = [*targets.paths(params), args.object_table, args.save_model, args.save_config]
    shared.check_outputs(
        args, outputs, [source, args.initial, args.marks, args.logits, args.edges, args.mask]
    )

    segmenter, image = _segmenter(args, params, model), images.read_image(source)
    with progress.bar("segmenting") as show:
        result, contents = segmenter.apply(image, targets, show)
    for name in segmenter.guidance:
        check_classes(args.options.get("classes"), result.params.classes, getattr(args, name))
    if args.save_model and result.model:
        contents[args.save_model] = storage.model_text(result.model).encode()
    if table := _object_table(args, params, model):
        with table.writing() as add_rows:
            add_rows(table.rows(result.labels, source, 0))
            files.write_files(contents)
    else:
        files.write_files(contents)

    height, width = result.labels.shape
    count = len(result.regions) if result.regions is not None else result.params.classes
    report = {
        "input": source,
        "output": output,
        "width": width,
        "height": height,
        "method": params.method,
        "engine": args.engine,
        "classes" if result.regions is None else "regions": count,
        "iterations": result.iterations,
        "energies": result.energies,
        "model": result.model and {key: getattr(result.model, key) for key in _MODEL_KEYS},
        "masked": 0 if result.mask is None else int(result.mask.size - result.mask.sum()),
        "shading": result.shading is not None,
        "files": [*contents, *([table.path] if table else [])],
        "seconds": time.perf_counter() - started,
    }
    found = (
        f"{count} classes, {result.iterations} iterations" if result.regions is None else f"{count} regions"
    )
    evened = ", with uneven light corrected" * (result.shading is not None)
    return Outcome(report, f"{output}: {width}×{height}, {found} ({params.method}, {args.engine}){evened}")


def _run_batch(args: argparse.Namespace, params: Params, model: ClassModel | None, output: Path) -> Outcome:
    if args.marks or args.logits:
        raise LatticesegError(
            "--marks and --logits belong to one image; name one label file, or train a model for many"
        )
    folders = Folders(output, f".{args.format or 'png'}", args.tinted, args.table, args.save_levels)
    sources = find_sources(args.inputs, folders.all())
    guard = files.Guard([*sources, args.initial, args.edges, args.mask, *shared.shared_inputs(args)])
    batch = Batch(sources, folders, guard, _object_table(args, params, model))
    guard.check([*batch.foreseen_outputs(params), args.object_table, args.save_model, args.save_config])

    segmenter = _segmenter(args, params, model)
    if segmenter.model is None and (args.save_model or args.shared_model):
        if args.initial:
            raise LatticesegError("--initial sets each image's own classes; drop it to share one model")
        segmenter = with_shared_model(
            segmenter, fit_shared_model(sources, params, segmenter.flat, segmenter.masking)
        )
    if args.save_model and segmenter.model:
        storage.save_model(args.save_model, segmenter.model)
    tally = batch.run(segmenter, args.scheduler, args.jobs)
    text = f"{output}: {tally.written} written, {tally.skipped} already done, {tally.failed} failed"
    return Outcome({"output": output} | dataclasses.asdict(tally), text, int(tally.failed > 0))
