"""Who may see the dashboard: whoever has its secret, which the printed address carries and a cookie keeps."""

import hashlib
import hmac
import secrets
from pathlib import Path

from aiohttp import web

from sutler.protocols.errors import Failure
from sutler.server.access import Access
from sutler.server.files import explained, write_private

PARAMETER = "token"
COOKIE_SECONDS = 365 * 86400
SHORTEST = 16


class Secret:
    def __init__(self, state: Path) -> None:
        """It is kept in the state folder, so the address outlasts a restart."""
        path = Access(state).make_folder("dashboard") / "secret"
        with explained(path):
            if not path.exists():
                write_private(path, secrets.token_hex(16).encode(), replace=False)
            self.text = path.read_text(encoding="ascii", errors="replace").strip()
        if len(self.text) < SHORTEST or not self.text.isalnum():
            raise Failure(f"{path} holds no usable secret. Delete it to have a new one made.")
        # A browser shares cookies among a host's ports, so each dashboard needs a name of its own.
        self.cookie = f"sutler-{hashlib.sha256(self.text.encode()).hexdigest()[:8]}"

    def admits(self, request: web.BaseRequest) -> bool:
        offered = (request.query.get(PARAMETER, ""), request.cookies.get(self.cookie, ""))
        return any(text.isascii() and hmac.compare_digest(text, self.text) for text in offered)

    def set_cookie(self, response: web.Response) -> None:
        response.set_cookie(self.cookie, self.text, max_age=COOKIE_SECONDS, httponly=True, samesite="Lax")
