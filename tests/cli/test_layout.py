from random import Random

from rich.cells import cell_len
from rich.console import Console

from sutler.cli.layout import lay_out


def lines(rows, numeric, width):
    return "".join(segment.text for segment in lay_out(Console(width=width), rows, numeric)).splitlines()


def test_a_narrow_terminal_wraps_headings_before_cells_and_keeps_words_whole():
    rows = [["seeker", "handed over", "why"], ["field-team", "7", "none available"], ["東京", "120"]]
    numeric = [False, True, False]
    assert lines(rows, numeric, 39) == [
        "seeker      handed over  why",
        "field-team            7  none available",
        "東京                120",
    ]
    assert lines(rows, numeric, 34)[:3] == [
        "seeker      handed  why",
        "              over",
        "field-team       7  none available",
    ]
    assert lines(rows, numeric, 29)[2:4] == ["field-team       7  none", "                    available"]
    rows[1][2] = "yard: refused by policy, and store: none available"
    assert lines(rows, numeric, 39) == [
        "seeker      handed over",
        "field-team            7",
        "    yard: refused by policy, and store:",
        "    none available",
        "東京                120",
    ]


def test_any_table_fits_and_loses_no_character():
    rng = Random(0)
    for _ in range(100):
        count, width = rng.randint(1, 6), rng.randint(30, 100)
        rows = [[""] * count] + [
            ["".join(rng.choices("abcdef東 ", k=rng.choice([0, 3, 12, 70]))) for _ in range(count)]
            for _ in range(rng.randint(1, 4))
        ]
        found = lines(rows, [rng.random() < 0.3 for _ in range(count)], width)
        assert all(cell_len(line) <= width for line in found)
        assert sorted("".join(found).replace(" ", "")) == sorted("".join(map("".join, rows)).replace(" ", ""))
