"""From a part number to its chip."""

import dataclasses
import difflib
import functools
import json
import re
from typing import Any

from latticeseg._support.errors import LatticesegError
from latticeseg_tools.fpga.chips import CHIPS, DEVICES, ECP5, ICE40, Chip, Family
from latticeseg_tools.fpga.resources import Resources

_ECP5_CODES = {"BG": "CABGA", "MG": "CSFBGA", "TG": "TQFP"}
"""Packages as Lattice's part numbers have them, and as nextpnr does."""
_ENDING = re.compile(r"-?(?P<speed>\d)?-?(?:(?P<kind>[A-Z]+)(?P<pins>\d+)A?[CI]?(?:TR(?:\d+K?)?)?)?")
_HX_MHZ, _LP_MHZ, _ULTRA_MHZ = 50, 33, 25.2


@functools.cache
def _devices() -> dict[str, dict[str, Any]]:
    return json.loads(DEVICES.read_text())


def device_of(part: str) -> str | None:
    return next((name for name in _devices() if part.upper().startswith(name.upper())), None)


def find_chip(part: str, like: Chip | None = None) -> Chip:
    """A device, with or without its speed grade and package: LFE5U-25F-6BG256C, iCE40HX8K-CT256.

    With no grade it is the slowest. With no package it has that of `like`, if any.
    """
    if part in CHIPS:
        return CHIPS[part]
    device = device_of(part)
    if device is None:
        names = {name.upper(): name for name in _devices()}
        (closest,) = difflib.get_close_matches(part.upper()[:40], names, n=1, cutoff=0)
        raise LatticesegError(
            f"the chip must be an iCE40 or ECP5 part, not {part!r:.40}; the closest is {names[closest]}"
        )
    facts = _devices()[device]
    ecp5 = facts["family"] == ECP5.name
    ending = _ENDING.fullmatch(part.upper()[len(device) :])
    if ending is None or (ending["speed"] and not ecp5):
        example = f"{device}-{'8' * ecp5}{_code(facts['packages'][0])}"
        raise LatticesegError(f"cannot read the part number {part!r:.40}; write it as {example}")

    package = like.package if like else ""
    if ending["kind"]:
        package = (_ECP5_CODES if ecp5 else {}).get(ending["kind"], ending["kind"]) + ending["pins"]
    packages = {name.upper().removesuffix("TR"): name for name in facts["packages"]}
    if package and package.upper() not in packages:
        codes = ", ".join(map(_code, facts["packages"]))
        raise LatticesegError(f"the {device} comes in {codes}, not {_code(package)}")
    package = packages.get(package.upper(), "")

    capacity = Resources(**facts["capacity"])
    place = f"{facts['flag']} --package {package or facts['packages'][0]}"
    if not ecp5:
        family, mhz = _ice40(device, capacity)
        return Chip(device, family, capacity, mhz, place, options={"compact": True}, package=package)
    speeds = "8" if "5G" in device else "678"
    speed = ending["speed"] or speeds[0]
    if speed not in speeds:
        raise LatticesegError(f"the {device}'s speed grade must be {' or '.join(speeds)}, not {speed}")
    mhz = 148.5 if "5G" in device else 100
    return Chip(device, ECP5, capacity, mhz, f"{place} --speed {speed}", package=package)


def _code(package: str) -> str:
    """As a part number has it."""
    for code, name in _ECP5_CODES.items():
        package = package.upper().replace(name, code)
    return package


def _ice40(device: str, capacity: Resources) -> tuple[Family, float]:
    """Its family, and the clock to plan for."""
    if capacity.dsps:
        return ICE40, _ULTRA_MHZ
    series, mhz = ("hx", _HX_MHZ) if "HX" in device else ("lp", _LP_MHZ)
    return dataclasses.replace(ICE40, synthesize=f"synth_ice40 -device {series}", has_dsps=False), mhz
