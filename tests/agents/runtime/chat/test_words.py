import pytest

from sutler.agents.coalition.words import Words
from sutler.agents.runtime.chat.words import is_nod, yes_or_no

OWN = Words(yes=("Eny", "d'accord", "tout à fait", "n"), no=("tsia",))


@pytest.mark.parametrize(
    ("meaning", "texts"),
    [
        (
            "yes",
            ["ok", "OK.", "Yes, please", "yes thanks!", "ok 👍", "👍🏽", "✔️", "Yes, go ahead", "all right"],
        ),
        ("yes", ["eny", "D’accord !", "Tout à fait.", "eny, thanks", "n"]),
        ("no", ["No, thank you", "👎", "nope.", "TSIA"]),
        (
            None,
            ["Yes but only in the morning", "yes?", "yes no", "👍 👎", "no problem", "thanks", "not ok", "."],
        ),
    ],
)
def test_only_a_whole_yes_or_no_counts(meaning, texts):
    assert {text: yes_or_no(text, OWN) for text in texts} == dict.fromkeys(texts, meaning)


def test_a_nod_is_told_from_a_yes():
    assert [is_nod(text) for text in ("ok, thanks", "👍", "ok yes", "yes", "")] == [
        True,
        True,
        False,
        False,
        False,
    ]


def test_a_word_cannot_mean_both():
    with pytest.raises(ValueError, match="'no' can't mean both"):
        Words(yes=("No",))
