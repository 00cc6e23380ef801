"""The results as JUnit XML, which CI servers show."""

import re
import xml.etree.ElementTree as ET

from latticeseg_tools.cosim.results import Results

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_COMPLAINTS = 100


def junit_of(results: Results) -> str:
    suite = _suite(results.simulator)
    if results.coverage is not None:
        properties = ET.SubElement(suite, "properties")
        for name, group in results.coverage.groups.items():
            share = f"{len(group.reached)}/{len(group.reached + group.missed)}"
            ET.SubElement(properties, "property", name=f"coverage.{name}", value=share)
    for case in results.cases:
        kind, verdict = "regression" if case.is_part else "images", case.report.verdict
        element = ET.SubElement(suite, "testcase", classname=kind, name=case.name, time=f"{case.seconds:.3f}")
        if case.report.skipped:
            ET.SubElement(element, "skipped", message=case.report.skipped)
        elif not verdict.passed:
            lines = [*verdict.complaints(_COMPLAINTS), f"repeat: {results.repeat(case)}"]
            ET.SubElement(element, "failure", message=lines[0]).text = "\n".join(lines)
    return _text(suite)


def junit_of_error(simulator: str, message: str) -> str:
    """For a check that could not run, so that no earlier result stands in for it."""
    suite = _suite(simulator)
    case = ET.SubElement(suite, "testcase", classname="setup", name="build", time="0")
    ET.SubElement(case, "error", message=message).text = message
    return _text(suite)


def _suite(simulator: str) -> ET.Element:
    return ET.Element("testsuite", name=f"latticeseg cosim ({simulator})")


def _text(suite: ET.Element) -> str:
    paths = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    totals = {name: str(len(suite.findall(path))) for name, path in paths.items()}
    totals["time"] = f"{sum(float(case.attrib['time']) for case in suite.findall('testcase')):.3f}"
    suite.attrib |= totals
    root = ET.Element("testsuites", totals)
    root.append(suite)
    ET.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{_NOT_XML.sub("?", ET.tostring(root, "unicode"))}\n'
