"""Keeps other sites away from the dashboard, and the dashboard away from other sites."""

import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

_READING = ("GET", "HEAD")


def guard(server: Flask, host: str, script_hashes: list[str]) -> None:
    names = {"localhost", host.lower()}
    if not is_loopback(host):
        machine = socket.gethostname().lower()
        names |= {machine, f"{machine}.local"}
    policy = (
        f"default-src 'self'; script-src 'self' {' '.join(script_hashes)}; "
        "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self' data:; "
        "frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
    )

    @server.before_request
    def refuse_strangers() -> None:
        # Another site can point a name of its own at this machine, but never a bare address.
        asked = urlsplit(f"//{request.host}").hostname or ""
        if asked not in names and not _is_address(asked):
            abort(400, "Forewarn does not answer under this host name.")
        if not _from_here():
            abort(403, "Forewarn takes no requests from other sites.")

    @server.after_request
    def confine(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = policy
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        return response


def is_loopback(host: str) -> bool:
    return ip_address(host).is_loopback if _is_address(host) else host.lower() == "localhost"


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def _from_here() -> bool:
    """A link from a mail or a wiki may open a page; nothing else may come from elsewhere."""
    if request.origin is not None and request.origin.partition("://")[2] != request.host:
        return False
    opens_page = request.method in _READING and request.headers.get("Sec-Fetch-Mode") == "navigate"
    return opens_page or request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
