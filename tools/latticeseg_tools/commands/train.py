"""Teach the classes from strokes or label maps, and save them for --model.

  latticeseg train photo.png --marks strokes.png -o model.json
  latticeseg train photos/ --truth masks/ --names belt,good,mouldy -o model.json

In a folder, an image's strokes or label map have its name, or end like a_mask.png or a_marks.png. Of the
shared options, --shading, --pricing, --table-bits, --pixel-bits, --pixel-format, --channels
and --seed count.
"""

import argparse
import csv
from pathlib import Path

from latticeseg import storage, train
from latticeseg._support import progress
from latticeseg._support.errors import LatticesegError
from latticeseg.methods.inputs import check_classes
from latticeseg.params import OPTIONS, Params
from latticeseg_tools.arguments import shared
from latticeseg_tools.arguments.needs import Need
from latticeseg_tools.batch.label_maps import find_label_maps
from latticeseg_tools.batch.sources import find_sources
from latticeseg_tools.output.outcome import Outcome
from latticeseg_tools.output.wording import count

_OWN_OPTIONS = ("shading", "pricing", "table_bits", "pixel_bits", "pixel_format", "channels", "seed")
HELP_GROUPS = ()
NEEDS = [Need(OPTIONS, "on training", lambda run: False, but=(*_OWN_OPTIONS, "classes"))]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    parser.usage = "latticeseg train IMAGE... (--marks|--truth) PATH -o FILE.json"
    add("inputs", nargs="+", type=Path, metavar="IMAGE", help="image files, or folders of them")
    add("-o", "--output", required=True, type=Path, metavar="FILE.json", help="the class model to write")
    answers = parser.add_mutually_exclusive_group(required=True).add_argument
    answers("--marks", type=Path, metavar="PATH", help="strokes, or a folder of them; 0 or black is unmarked")
    answers("--truth", type=Path, metavar="PATH", help="a whole label map, or a folder of them; 0 is a class")
    add("--ignore", type=int, metavar="LABEL", help="a label of --truth that is no class")
    add("--names", type=_names, metavar="A,B", help="the classes' names in the labels' order, or as 1=A,5=B")
    shared.add_flat(parser)
    shared.add_no_data(parser)


def _names(text: str) -> list[str] | dict[int, str]:
    names = [name.strip() for name in next(csv.reader([text], skipinitialspace=True))]
    pairs = [name.partition("=") for name in names]
    numbered = all(label.strip().isdecimal() and sign for label, sign, _ in pairs)
    return {int(label): name.strip() for label, _, name in pairs} if numbered else names


def run(args: argparse.Namespace, params: Params) -> Outcome:
    answers = _answers(args.inputs, args.marks or args.truth)
    shared.check_outputs(args, [args.output], [*answers, *answers.values()])
    given = params.given()
    model = train(
        progress.track(list(answers), "training", unit="image"),
        **{"marks" if args.marks else "truth": list(answers.values())},
        names=args.names,
        ignore=args.ignore,
        flat=shared.flat_of(args),
        no_data=args.no_data,
        **{name: given[name] for name in _OWN_OPTIONS if name in given},
    )
    check_classes(args.options.get("classes"), model.classes, args.marks or args.truth)
    storage.save_model(args.output, model)
    pricing = "gaussians" if model.colours is None else "colours"
    report = {"output": args.output, "images": len(answers), "classes": model.classes, "pricing": pricing}
    kind = "one Gaussian each" if model.colours is None else "a colour table in a core"
    saved = f"{args.output}: {model.classes} classes from {count(len(answers), 'image')} ({kind})"
    return Outcome(report | vars(model.report) | {"alike": model.report.alike}, f"{model.report}\n{saved}")


def _answers(inputs: list[Path], path: Path) -> dict[Path, Path]:
    """Each image's strokes or label map."""
    sources = find_sources(inputs, [])
    if path.is_dir():
        answers, lacking = find_label_maps(path, sources)
        if not answers:
            raise LatticesegError(f"{path} has nothing for any image; give each file there its image's name")
        if lacking:
            passed = count(len(lacking), "image")
            progress.note(f"latticeseg: passed over {passed} with nothing in {path}, such as {lacking[0]}")
        return answers
    if len(sources) > 1:
        raise LatticesegError(f"{path} is not a folder, but there are {len(sources)} images; name a folder")
    return dict.fromkeys(sources, path)
