from xml.etree.ElementTree import fromstring

import pytest

from sutler.agents.runtime.chat.events import Arrived, Line, Said, Signal
from sutler.agents.xmpp.people import read_events
from sutler.agents.xmpp.stanzas import stanza

REPLY = '<reply xmlns="urn:xmpp:reply:0" id="q"/>'
FALLBACK = (
    '<fallback xmlns="urn:xmpp:fallback:0" for="urn:xmpp:reply:0"><body start="0" end="{}"/></fallback>'
)


@pytest.mark.parametrize(
    ("inside", "events"),
    [
        (f"<body>> 🚁?\nyes</body>{REPLY}{FALLBACK.format(6)}", [Said("yes", points_at="q", quote="> 🚁?")]),
        (f"<body>🚁? yes</body>{REPLY}{FALLBACK.format(3)}", [Said("yes", points_at="q", quote="🚁? ")]),
        (
            f"<body>yes</body>{FALLBACK.format('x')}<delay xmlns='urn:xmpp:delay' stamp='soon'/>",
            [Said("yes")],
        ),
        ("<body>> 5</body>", [Said("> 5")]),
        (
            "<body>y</body><delay xmlns='urn:xmpp:delay' stamp='1970-01-01T00:01:00Z'/>",
            [Said("y", written=60)],
        ),
        (
            "<body>Retracted</body><retract xmlns='urn:xmpp:message-retract:1' id='m'/>",
            [Said("", corrects="m")],
        ),
        ("<reactions xmlns='urn:xmpp:reactions:0' id='q'/>", []),
        ("<composing xmlns='http://jabber.org/protocol/chatstates'/>", []),
        ("<displayed xmlns='urn:xmpp:chat-markers:0' id='q'/>", [Arrived("q")]),
    ],
)
def test_what_clients_send_is_read(inside, events):
    assert read_events(fromstring(f"<message xmlns='jabber:client'>{inside}</message>")) == events


def test_ids_and_text_stay_text():
    odd = '"><&{id}'
    assert fromstring(stanza("a@b", Signal("received", odd)))[0].get("id") == odd
    assert fromstring(stanza("a@b", Line(odd, "1~x")))[0].text == odd
