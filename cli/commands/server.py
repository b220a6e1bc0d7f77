"""`sutler server`."""

import logging
import time
from contextlib import suppress

from sutler.agents.files.watching import POLL_SECONDS
from sutler.agents.processes.hosting import Host
from sutler.agents.processes.logs import log_to_terminal
from sutler.cli.options import Folder, Listen, Port, Site, State, locate


def server(
    folder: Folder, port: Port = None, listen: Listen = "127.0.0.1", site: Site = None, state: State = None
) -> None:
    coalition, state = locate(folder, state)
    log_to_terminal(logging.INFO)
    with suppress(KeyboardInterrupt), Host(coalition, state, port, listen, site=site) as host:
        domain = host.server.site.domain
        print(f"Serving {domain} on {listen}:{host.server.port}. Ctrl-C stops it.", flush=True)
        while True:
            time.sleep(POLL_SECONDS)
            host.poll()
