"""`sutler health`."""

from sutler.agents.processes.federation import own_domain
from sutler.agents.xmpp.login import find_server
from sutler.cli.options import Folder, State, locate
from sutler.protocols.errors import Failure
from sutler.server.health import check


def health(folder: Folder, state: State = None) -> None:
    coalition, state = locate(folder, state)
    if not find_server(state)[0]:
        raise Failure(f"no server has been started for {folder}, and SUTLER_HOST names none")
    domain = own_domain(coalition, state)
    host, port, ca = find_server(state, domain)
    check(host, port, domain, ca)
    print(f"{domain} is served at {host}:{port}, with a trusted certificate.")
