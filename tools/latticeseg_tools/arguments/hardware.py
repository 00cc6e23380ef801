"""The command-line options that the hardware commands share."""

import argparse
import math

BOARD_HELP = "icebreaker, ulx3s, ecpix5, tangnano9k, arty, or your own board's FILE.toml"
VIDEO_HELP = "such as 1080p60, 1024x768p30 or, with its blanking, 800x525@60"
VIDEO_MHZ = 148.5
DEFAULT_AGREEMENT = 0.995


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def agreement(text: str) -> float:
    """An argparse type: a share, or a percentage."""
    share = _number(text.removesuffix("%"))
    if share > 1 or text.endswith("%"):
        share = round(share / 100, 12)
    if not 0 <= share <= 1:
        raise argparse.ArgumentTypeError(
            f"must be a share or a percentage, such as 0.995 or 99.5, not {text!r}"
        )
    return share


def megahertz(text: str) -> float:
    """An argparse type: a clock in MHz."""
    mhz = _number(text)
    if not 0.001 <= mhz <= 10_000:
        raise argparse.ArgumentTypeError(f"must be a number of MHz from 0.001 to 10000, not {text!r}")
    return mhz


def add_board(parser: argparse.ArgumentParser) -> None:
    """For `Target.of(args.board, part=args.chip)`."""
    parser.add_argument("--board", metavar="NAME", help=BOARD_HELP)
    parser.add_argument(
        "--chip",
        metavar="PART",
        help="any iCE40 or ECP5, such as LFE5U-25F: for the core alone, or in place of --board's own",
    )


def add_target(parser: argparse.ArgumentParser) -> None:
    """The board or chip, what surrounds the core, as `args.kind`, and its clock."""
    add_board(parser)
    kinds = parser.add_mutually_exclusive_group()
    for flag, kind, help in (
        ("--core-only", "core", "the core alone, as `latticeseg verilog` emits it for the same options"),
        ("--demo", "demo", "the board's live video demo"),
    ):
        kinds.add_argument(flag, dest="kind", action="store_const", const=kind, default="board", help=help)
    parser.add_argument("--mhz", type=megahertz, help="the clock of the core alone [default: the board's]")
