import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sutler.protocols.codec import MAX_BODY, MAX_DEPTH, PROTOCOLS, Malformed, Message, decode, encode
from sutler.protocols.moves import name_of
from sutler.protocols.resourcing import RESOURCING, Explain, Grant, Request

REQUEST = {
    "protocol": "sutler.resourcing/1",
    "dialogue": "d7",
    "n": 0,
    "move": "request",
    "resource": "pump",
    "quantity": 1,
    "facts": {"purpose": "rescue"},
}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)


def test_a_message_is_one_object():
    message = Message(RESOURCING.name, "d7", 0, Request("pump", 1, {"purpose": "rescue"}))
    assert json.loads(encode(message)) == REQUEST
    assert decode(RESOURCING, json.dumps({**REQUEST, "unknown": [{"field": 1}]})) == message


@pytest.mark.parametrize("own", [{"priority": 5}, {"until": "noon"}, {"press": True}])
def test_a_core_agent_may_have_fields_of_its_own_under_later_names(own):
    assert decode(RESOURCING, json.dumps(REQUEST | own)).move == Request("pump", 1, {"purpose": "rescue"})
    with pytest.raises(Malformed):
        decode(RESOURCING, json.dumps(REQUEST | own | {"ticket": "7"}))


@given(st.text(max_size=30) | st.just("\x1b\ufffe\uffff"))
def test_any_text_survives_in_a_body_that_xml_can_carry(text):
    message = Message(RESOURCING.name, "d", 1, Explain("policy", text))
    body = encode(message)
    assert decode(RESOURCING, body) == message
    assert not any(character < " " or character in "\ufffe\uffff" for character in body)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"quantity": 0}, "quantity"),
        ({"quantity": True}, "quantity"),
        ({"quantity": 1.5}, "quantity"),
        ({"n": -1}, "n"),
        ({"n": None}, "needs `n`"),
        ({"dialogue": "\x1b"}, "printable"),
        ({"move": "steal"}, "steal"),
        ({"protocol": "sutler.resourcing/2"}, "version"),
        ({"pad": "é" * (MAX_BODY // 2)}, "longer than"),
        ({"pad": json.loads("[" * MAX_DEPTH + "]" * MAX_DEPTH)}, "nested"),
    ],
)
def test_a_fault_is_named(change, reason):
    with pytest.raises(Malformed, match=reason):
        decode(RESOURCING, json.dumps(REQUEST | change, ensure_ascii=False))


def test_a_whole_number_may_be_written_with_a_fraction():
    assert decode(RESOURCING, json.dumps(REQUEST | {"n": 0.0, "quantity": 1.0})) == decode(
        RESOURCING, json.dumps(REQUEST)
    )


def test_only_a_complaint_may_name_no_dialogue():
    assert decode(RESOURCING, json.dumps(REQUEST | {"dialogue": "", "move": "not-understood", "reason": ""}))
    with pytest.raises(Malformed, match="dialogue"):
        decode(RESOURCING, json.dumps(REQUEST | {"dialogue": ""}))


def test_brackets_in_text_or_side_by_side_are_not_nesting():
    assert decode(RESOURCING, json.dumps(REQUEST | {"pad": ['"\\' + "[" * 99, *[[]] * 99]})).n == 0


def test_nesting_beyond_the_stack_is_refused():
    with pytest.raises(Malformed, match="nested"):
        decode(RESOURCING, json.dumps(REQUEST)[:-1] + ',"pad":' + "[" * 30_000 + "]" * 30_000 + "}")


@given(st.data())
def test_the_decoder_gives_a_message_or_malformed_and_nothing_else(data):
    protocol = data.draw(st.sampled_from(list(PROTOCOLS.values())))
    move = data.draw(st.sampled_from(protocol.moves))
    fields = data.draw(
        st.dictionaries(st.sampled_from([*REQUEST, *move.__struct_fields__]), JSON, max_size=3)
    )
    body = json.dumps(REQUEST | {"protocol": protocol.name, "move": name_of(move)} | fields)
    cut = data.draw(st.integers(0, len(body)))
    for text in (body, body[:cut] + data.draw(st.text(max_size=3)) + body[cut + 1 :]):
        with suppress(Malformed):
            message = decode(protocol, text)
            assert decode(protocol, encode(message)) == message


@pytest.mark.parametrize("spoiled", ["protocol", "dialogue", "n", "move"])
def test_one_bad_field_leaves_the_rest_of_the_envelope_readable(spoiled):
    fields = {"protocol": RESOURCING.name, "dialogue": "d1", "n": 3, "move": "why"}
    with pytest.raises(Malformed) as caught:
        decode(RESOURCING, json.dumps(fields | {spoiled: [7]}))
    assert all(getattr(caught.value.envelope, name) == fields[name] for name in fields.keys() - {spoiled})


def test_the_full_levels_fields_bind_only_a_message_that_shows_that_level():
    grant = {"protocol": RESOURCING.name, "dialogue": "d", "n": 0, "move": "grant", "resource": "tent"}
    grant |= {"quantity": 2.0, "booking": "B-17"}
    assert decode(RESOURCING, json.dumps(grant)).move == Grant("tent", 2)
    with pytest.raises(Malformed, match="booking"):
        decode(RESOURCING, json.dumps(grant | {"level": "full"}))
