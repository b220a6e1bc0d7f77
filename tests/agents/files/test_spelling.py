import pytest

from sutler.agents.files.spelling import fold, match, suggest


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("  JEEP\xa0", "jeep"),
        ("Ho\u0308fn", "höfn"),
        ("ｊｅｅｐ\u200b", "Jeep"),
        ("STRASSE", "Straße"),
        ("DİYARBAKIR", "Diyarbakır"),
        ("côte  d’ivoire", "Côte d'Ivoire"),
    ],
)
def test_a_name_is_found_however_it_is_typed(typed, name):
    assert fold(typed) == fold(name)
    assert match(typed, ["other", name]) == name


@pytest.mark.parametrize(("typed", "meant"), [("helicoptr", "helicopter"), ("vik", "Vík")])
def test_a_near_miss_is_suggested_but_never_taken(typed, meant):
    with pytest.raises(ValueError, match=rf"^'{typed}' is unknown; did you mean '{meant}'\?$"):
        match(typed, ["helicopter", "Vík"])


def test_names_that_differ_only_in_case_must_be_typed_exactly():
    assert match("mW", ["MW", "mW"]) == "mW"
    with pytest.raises(ValueError, match="unknown"):
        match("mw", ["MW", "mW"])


def test_a_long_list_is_cut_short():
    assert suggest("?", "abcdefghij") == "use one of a, b, c, d, e, f, g, h and 2 more"
