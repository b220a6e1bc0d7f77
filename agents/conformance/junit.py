"""A run as JUnit XML, for an implementer's CI."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from sutler.agents.conformance.verdicts import Result, RunReport
from sutler.protocols.cases.requirements import REQUIREMENTS

_NOT_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def junit(report: RunReport, strict: bool, shortcoming: str | None) -> bytes:
    """The file fails whenever the command does, so a last case holds the `shortcoming` of the whole run."""
    suite = Element("testsuite", name=f"{report.role} {report.member}", time=str(report.seconds))
    properties = SubElement(suite, "properties")
    SubElement(properties, "property", name="level", value=report.level or "none")
    SubElement(properties, "property", name="unplayed", value=" ".join(report.unplayed))
    tags = {"failed": "failure", "unfinished": "error", "skipped": "skipped"}
    tags["warning"] = "failure" if strict else "system-out"
    for result in report.cases:
        group = f"{report.role}.{result.level}.{result.requirement}"
        case = SubElement(suite, "testcase", classname=group, name=result.case, time=str(result.seconds))
        if tag := tags.get(result.verdict):
            message = {} if tag == "system-out" else {"message": result.detail}
            SubElement(case, tag, message).text = _account(result)
    return _document(suite, report.role, shortcoming)


def no_report(why: str) -> bytes:
    """A failure, for a run that has not come to a report."""
    return _document(Element("testsuite", name="conformance"), "conformance", why)


def _document(suite: Element, group: str, shortcoming: str | None) -> bytes:
    verdict = SubElement(suite, "testcase", classname=group, name="the verdict")
    if shortcoming:
        SubElement(verdict, "failure", message=shortcoming)
    paths = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    suite.attrib |= {name: str(len(suite.findall(path))) for name, path in paths.items()}
    root = Element("testsuites")
    root.append(suite)
    indent(root)
    return _NOT_XML.sub("\ufffd", tostring(root, "unicode", xml_declaration=False)).encode()


def _account(result: Result) -> str:
    cited = [f"{result.broken}: {REQUIREMENTS[result.broken].text}"] if result.broken else []
    return "\n".join([result.detail, *cited, *map(str, result.transcript)])
