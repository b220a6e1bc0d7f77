from typing import Annotated, Literal

import pytest
from msgspec import Meta, Struct

from sutler.agents.files.toml import Document
from sutler.protocols.errors import BadInput
from tests.agents.files.damage import fuzz


class Stock(Struct, forbid_unknown_fields=True):
    quantity: Annotated[int, Meta(ge=0)] | Literal["unlimited"]


class Rule(Struct, forbid_unknown_fields=True):
    effect: Literal["permit", "forbid"]
    purpose: str | list[str] | None = None
    hours: tuple[int, int] = (0, 24)

    def __post_init__(self):
        if self.hours[0] > self.hours[1]:
            raise ValueError("the hours are in the wrong order")


class Member(Struct, forbid_unknown_fields=True):
    explain: bool = False
    stock: dict[str, int | Stock] = {}
    rules: list[Rule] = []


GOOD = '''explain = true  # [not] a = "table"
[stock]
"fuel, 20 l" = { quantity = "unlimited" }
jeep.quantity = 2

[[rules]]
effect = 'permit'
purpose = """one
effect = 1 \\""""

[[ rules ]]
effect = "forbid"
purpose = [
  "a]",  # first
  \'\'\'b\'\'\',
]
'''


@pytest.fixture
def save(tmp_path):
    def save(content):
        path = tmp_path / "depot.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def problems(path):
    with pytest.raises(BadInput) as caught:
        Document(path).convert(Member)
    return [problem.removeprefix(str(path))[2:] for problem in caught.value.problems]


def test_a_file_saved_on_windows_converts(save):
    member = Document(save("\ufeff" + GOOD.replace("\n", "\r\n"))).convert(Member)
    assert member.stock == {"fuel, 20 l": Stock("unlimited"), "jeep": Stock(2)}
    assert member.rules == [Rule("permit", 'one\neffect = 1 "'), Rule("forbid", ["a]", "b"])]


@pytest.mark.parametrize(
    ("keys", "place"),
    [
        ([], ""),
        (["absent"], ", absent"),
        (["stock", "fuel, 20 l", "quantity"], ", line 3, stock.'fuel, 20 l'.quantity"),
        (["stock", "jeep"], ", line 4, stock.jeep"),
        (["rules", 1, "effect"], ", line 12, rules[2].effect"),
        (["rules", 1, "absent"], ", line 11, rules[2].absent"),
        (["rules", 1, "purpose", 1], ", line 15, rules[2].purpose[2]"),
        (["rules", 1, "tests", 1, "at"], ", line 20, rules[2].tests[2].at"),
    ],
)
def test_a_problem_names_its_line(save, keys, place):
    path = save(GOOD + "[[rules.tests]]\nat = 2027-04-23 14:30:00Z\n[[rules.tests]]\nat = 1")
    assert Document(path).problem(keys, "why") == f"{path}{place}: why"


def test_everything_that_does_not_fit_is_told_at_once(save):
    text = """explian = true
        stock = { jeep = "2", tent = { quantity = -1 } }
        rules = [
          { effect = "permitt", purpose = ["a", 3] },
          { hours = [1] },
          { effect = "forbid", hours = [9, 5] },
        ]"""
    assert problems(save(text)) == [
        "line 1, explian: unknown key; did you mean 'explain'?",
        "line 2, stock.jeep: must be a whole number or a table, not the text '2'",
        "line 2, stock.tent.quantity: must be a whole number (at least 0) or 'unlimited', not -1",
        "line 4, rules[1].effect: 'permitt' is unknown; did you mean 'permit'?",
        "line 4, rules[1].purpose[2]: must be text in quotes, not 3",
        "line 5, rules[2].hours: must be a list of 2 items, not a list of 1 item",
        "line 5, rules[2].effect: is missing",
        "line 6, rules[3]: the hours are in the wrong order",
    ]


BAD = {
    "line 2: this is not UTF-8": b"\n# H\xf6fn",
    "line 2: can't read 'a = yes': the value is missing or malformed; text needs": "\na = yes\n",
    "line 2: can't read 'a = 2': this key is set twice": "a = 1\na = 2",
    "no-break space": "a =\xa01",
    "line 1, a: must be a finite number": "a = nan",
    "a number is too large": "a = " + "9" * 5000,
    "line 1, a: the number is too large": "a = 0x" + "f" * 5000,
    "nested deeper": "a = " + "[" * 5000,
    "line 1, a: nested deeper": "a = " + "[" * 40 + "]" * 40,
    "line 1: nested deeper": "a." * 100_000 + "a = 1",
    "larger than the limit of 2 MB": "#" * 2**21 + "\n",
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_is_refused_with_its_cause(save, cause):
    [problem] = problems(save(BAD[cause]))
    assert cause in problem


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    assert problems(tmp_path / "absent.toml") == ["there is no such file"]
    assert problems(tmp_path)[0].startswith("can't be read")


def test_damaged_files_convert_or_give_a_message_and_every_key_has_a_line(tmp_path):
    def load(path):
        document = Document(path)
        assert all(", line " in document.problem([key], "") for key in document.data)
        return document.convert(Member)

    assert fuzz(load, tmp_path / "depot.toml", GOOD.encode(), 600)
