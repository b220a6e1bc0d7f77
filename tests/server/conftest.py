import pytest

from sutler.server.prosody import Prosody
from sutler.server.site import Site
from tests.server.clients import DOMAIN, Client


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path / "state", DOMAIN, ("ana", "ben", "cleo"), people=("cleo",))


@pytest.fixture
def prosody(site):
    with Prosody(site) as server:
        yield server


@pytest.fixture
async def join():
    """Logs clients in, and disconnects them after the test."""
    clients = []

    async def log_in(server, account, present=True, **options):
        clients.append(Client(server, account, **options))
        return await clients[-1].log_in(present)

    yield log_in
    for client in clients:
        client.cancel_connection_attempt()
        client.abort()
