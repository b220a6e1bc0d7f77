"""The coalition's own server: started for its accounts, and kept in step with its files."""

import logging
import os
from dataclasses import replace
from pathlib import Path
from typing import Self

from sutler.agents.coalition.public import Coalition, load_coalition
from sutler.agents.files.watching import Watcher
from sutler.agents.processes.federation import own_domain, publish_authority, trusted_peers
from sutler.agents.xmpp.login import whose_server
from sutler.protocols.errors import BadInput, Failure
from sutler.server import health, ports
from sutler.server.access import Access
from sutler.server.base import Server
from sutler.server.embedded import Embedded
from sutler.server.prosody import NoProsody, Prosody
from sutler.server.site import Site

LOOPBACK = "127.0.0.1"
log = logging.getLogger("sutler.server")


def local_accounts(coalition: Coalition, domain: str) -> tuple[str, ...]:
    """The members and further accounts whose address is NAME@domain."""
    names = (*coalition.members, *coalition.accounts)
    return tuple(name for name in names if coalition.address(name) == f"{name}@{domain}")


def require_own_server(state: Path) -> None:
    if whose_server(state) == "inviter":
        raise BadInput(f"{state} came in an invitation; do this on the machine that runs the server")


def require_local(coalition: Coalition, state: Path, account: str) -> None:
    """Refuse an account whose password the server of this state folder doesn't set."""
    require_own_server(state)
    if account not in local_accounts(coalition, own_domain(coalition, state)):
        raise BadInput(f"{coalition.address(account)} is on another server, whose operator must do this")


def change_password(coalition: Coalition, state: Path, account: str) -> None:
    """A running server takes it up within a second, and ends the account's sessions."""
    require_local(coalition, state, account)
    if named := [name for name in ("HOST", "PASSWORD", "PASSWORD_FILE") if os.environ.get(f"SUTLER_{name}")]:
        raise BadInput(f"SUTLER_{named[0]} is set, but only the passwords of our own server can be changed")
    Access(state).change_password(account)


def _refuse_a_copy(site: Site) -> None:
    """A server that answers with this folder's certificate, and isn't its own, serves another copy of it."""
    access = Access(site.state)
    address = access.local_address()
    if not address or access.serving() or not ports.is_loopback(address[0]):
        return
    try:
        health.check(*address, site.domain, access.ca, timeout=1)
    except Failure:
        return
    raise Failure(
        f"{site.state} is a copy of a coalition that is running on port {address[1]}, and both would promise "
        f"the same stock. Stop that one; or, for an exercise, delete {site.state} to start this one afresh."
    )


class Host:
    def __init__(
        self,
        coalition: Coalition,
        state: Path,
        port: int | None = None,
        listen: str = LOOPBACK,
        fallback: bool = False,
        site: str | None = None,
    ) -> None:
        """With `fallback`, the embedded server stands in where Prosody is missing or too old."""
        require_own_server(state)
        self._coalition = coalition
        self._watcher = Watcher(coalition.path)
        self._authorities: dict[str, Watcher] = {}
        self._fallback = fallback and listen == LOOPBACK and not coalition.sites
        wanted = self._fit(Site(state, own_domain(coalition, state, site), (), port, listen), coalition)
        self.server: Server = Prosody(wanted)

    def __enter__(self) -> Self:
        site = self.server.site
        _refuse_a_copy(site)
        if entry := self._coalition.sites.get(site.domain):
            publish_authority(self._coalition, site.state, site.domain)
            if ports.is_loopback(site.listen) and not ports.is_loopback(entry.host):
                log.warning("the other sites can't reach %s without --listen", entry.host)
        try:
            self.server.start()
        except NoProsody as error:
            if not self._fallback:
                raise
            log.warning("%s, so the embedded fallback serves this machine alone", error.cause)
            self.server = Embedded(site)
            self.server.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.server.stop()

    def poll(self) -> None:
        """Restart the server if it died, and apply edits and new passwords. Call it twice a second."""
        try:
            edited = [domain for domain, watcher in self._authorities.items() if watcher.edited()]
            if self._watcher.edited() or edited:
                self._apply_config(load_coalition(self._coalition.folder), new_authority=bool(edited))
            elif self.server.changed_secrets():
                self.server.sync()
        except (BadInput, Failure) as error:
            log.error("the accounts stay as they were:\n%s", error)
        if not self.server.running:
            log.warning("the server stopped; starting it again")
            self.server.start()
        elif self.server.needs_certificate():
            log.info("starting the server again, with a new certificate")
            self.server.restart_as(self.server.site)

    def _apply_config(self, coalition: Coalition, new_authority: bool) -> None:
        was = self.server.site
        if was.domain not in (coalition.sites or [coalition.domain]):
            raise BadInput(f"{coalition.path}: a running server's domain, {was.domain}, can't change")
        wanted = self._fit(was, coalition)
        self.server.sync(wanted.accounts, wanted.people)
        if new_authority or wanted != self.server.site:
            log.info("the sites have changed; starting the server again")
            self.server.restart_as(wanted)

    def _fit(self, site: Site, coalition: Coalition) -> Site:
        """The site as the coalition now has it. Its peers' authorities are watched from here on."""
        others = (domain for domain in coalition.sites if domain != site.domain)
        self._authorities = {domain: Watcher(coalition.authority_path(domain)) for domain in others}
        entry = coalition.sites.get(site.domain)
        return replace(
            site,
            accounts=local_accounts(coalition, site.domain),
            people=coalition.accounts,
            s2s_port=entry.port if entry else site.s2s_port,
            peers=trusted_peers(coalition, site.domain),
        )
