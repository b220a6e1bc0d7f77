import csv
import io
import unicodedata
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sutler.agents.files.text import printable, quoted, spreadsheet_cell


@pytest.mark.parametrize("text", ["Höfn", "مستشفى", "می\u200cخواهم", "救援 物資", "👩\u200d🔬", "a\xa0b"])
def test_other_scripts_are_kept(text):
    assert printable(text) == text


def test_whatever_steers_a_terminal_is_replaced():
    assert printable("a\x1b[2J\x9b\u202eb\r\nc\ud800\uffff") == "a\ufffd[2J\ufffd\ufffdb c\ufffd\ufffd"


@given(st.text(st.characters(categories=["Cc", "Cs", "Cf", "Cn", "Z", "P", "L"])))
def test_printable_text_is_one_line_and_survives_xml(text):
    safe = printable(text)
    assert not any(unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") for letter in safe)
    assert ElementTree.fromstring(f"<a>{escape(safe)}</a>".encode()).findtext(".") == safe


def test_quoted_text_is_short():
    assert quoted("x" * 1000, limit=3) == "'xxx…'"


@pytest.mark.parametrize("value", [-3, 2.5, None, "", "transport-relief", "a=b"])
def test_harmless_cells_are_unchanged(value):
    assert spreadsheet_cell(value) == value


@given(st.text('=+-@＝ \t\r\n;,"a'), st.sampled_from(",;\t"))
def test_no_cell_starts_a_formula_whichever_delimiter_the_reader_assumes(text, delimiter):
    file = io.StringIO(newline="")
    csv.writer(file).writerow(["first", spreadsheet_cell(text)])
    file.seek(0)
    cells = [cell for row in csv.reader(file, delimiter=delimiter) for cell in row]
    assert not any(cell.lstrip().startswith(tuple("=+-@＝")) for cell in cells)
