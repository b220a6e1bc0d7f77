from dataclasses import replace

import pytest

from sutler.protocols.errors import Failure
from sutler.server.embedded import Embedded
from sutler.server.site import Peer


def test_it_serves_no_other_machine(site):
    for change in ({"listen": "0.0.0.0"}, {"peers": (Peer("b.test", "127.0.0.1", 1, site.state),)}):
        with pytest.raises(Failure, match="this machine only"):
            Embedded(replace(site, **change))._check()
