from zoneinfo import ZoneInfo

import pytest

from sutler.agents.coalition.public import load_coalition
from sutler.protocols.errors import BadInput
from sutler.server.access import ACCOUNT


def load(folder, top="", member='role = "provider"', name="yard"):
    text = f'{top}\nname = "c"\nresources = ["Pump", "boat"]\n[members.{name}]\norganisation = "o"\n{member}'
    (folder / "coalition.toml").write_text(text)
    return load_coalition(folder)


@pytest.mark.parametrize("name", ["America/New_York", " america/new york"])
def test_the_zone_is_an_iana_name(tmp_path, name):
    assert load(tmp_path, f'timezone = "{name}"').zone == ZoneInfo("America/New_York")
    assert load(tmp_path).zone is None


@pytest.mark.parametrize("name", ["", "UTC+3", "localtime", "../etc", "Europe", "zone.tab", "Nairobi"])
def test_an_unknown_zone_is_refused(tmp_path, name):
    with pytest.raises(BadInput, match=r"line 1, timezone: .* is unknown.*Africa/Nairobi"):
        load(tmp_path, f'timezone = "{name}"')


def test_only_providers_offer_and_only_known_resources(tmp_path):
    def offers(text, role="provider"):
        return load(tmp_path, member=f'role = "{role}"\n{text}').members["yard"].offers

    assert (offers('offers = ["pump ", "PUMP"]'), offers("offers = []"), offers("")) == (("Pump",), (), None)
    with pytest.raises(BadInput, match=r"yard\.offers: .*did you mean 'boat'"):
        offers('offers = ["baot"]')
    with pytest.raises(BadInput, match="only a provider"):
        offers('offers = ["boat"]', "seeker")


def test_a_members_name_is_one_that_the_server_takes(tmp_path):
    [name] = load(tmp_path, name="a" * 63).members
    assert ACCOUNT.fullmatch(name)
    with pytest.raises(BadInput, match="up to 63"):
        load(tmp_path, name="a" * 64)
