from xml.etree.ElementTree import fromstring

import pytest

from sutler.agents.conformance.junit import junit
from sutler.agents.conformance.verdicts import Result, RunReport, TranscriptLine

BODY = "<b>&\x1b\uffff\ud800é"
CASES = [
    Result("one", "R1", "passed"),
    Result("two", "R2", "failed", BODY, "D3", [TranscriptLine(0.5, "yard", "kit", BODY)]),
    Result("three", "L1", "warning", "too lenient", "L1"),
    Result("four", "P1", "skipped", "needs the fixture", level="full"),
    Result("five", "R1", "unfinished", "out of time"),
]


@pytest.mark.parametrize("strict", [False, True])
def test_each_verdict_has_its_element_and_any_text_leaves_the_xml_sound(strict):
    report = RunReport("yard", "provider", True, {}, 1.5, {}, CASES, None)
    (suite,) = fromstring(junit(report, strict, "a requirement was broken"))
    assert {case.get("name"): [child.tag for child in case] for case in suite.iter("testcase")} == {
        "one": [],
        "two": ["failure"],
        "three": ["failure" if strict else "system-out"],
        "four": ["skipped"],
        "five": ["error"],
        "the verdict": ["failure"],
    }
    assert [int(suite.get(name)) for name in ("tests", "failures", "errors", "skipped")] == [
        6,
        2 + strict,
        1,
        1,
    ]
    assert "D3: Each message" in suite.findtext("*/failure")
    assert "yard: <b>&\ufffd\ufffd\ufffdé" in suite.findtext("*/failure")
