"""Keeps other sites away from the dashboard, and the dashboard away from other sites."""

from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

from forewarn.dashboard.reach import Reach, is_address, is_loopback

_READING = ("GET", "HEAD")
_ADVICE = "Behind a proxy, give its address with --public-url."
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip")
_LIBRARY_FILES = ("/assets/", "/_dash-component-suites/")


def refuse_strangers(server: Flask, reach: Reach) -> None:
    names = reach.names()

    @server.before_request
    def check() -> None:
        # Another site can point a name of its own at this machine, but never a bare address.
        if _asked_for() not in names and not is_address(_asked_for()):
            abort(400, f"Forewarn does not answer under this host name. {_ADVICE}")
        if not _from_here(reach):
            abort(403, f"Forewarn takes no requests from other sites. {_ADVICE}")


def confine(server: Flask, reach: Reach, script_hashes: list[str], images: list[str]) -> None:
    """`images` are the other origins that pictures may come from."""
    pictures = " ".join(["'self' data: blob:", *images])
    policy = (
        f"default-src 'self'; script-src 'self' {' '.join(script_hashes)}; "
        f"style-src 'self' 'unsafe-inline'; img-src {pictures}; font-src 'self' data:; "
        "frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
    )

    @server.after_request
    def mark(response: Response) -> Response:
        response.headers.setdefault("Content-Security-Policy", policy)
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        if reach.secure:
            response.headers["Strict-Transport-Security"] = "max-age=31536000"
        if not request.path.startswith(_LIBRARY_FILES):
            # What one person was shown must not wait in a proxy or a browser for the next.
            response.headers["Cache-Control"] = "no-store"
        return response


def is_relayed() -> bool:
    """Whether the request shows any sign of having come from another machine through a proxy."""
    return (
        any(name.lower().startswith(_PROXY_HEADERS) for name, _ in request.headers)
        # Unless told otherwise nginx adds no header, but no browser speaks HTTP/1.0 as it does.
        or request.environ["SERVER_PROTOCOL"] == "HTTP/1.0"
        or not is_loopback(_asked_for())
    )


def _asked_for() -> str:
    return urlsplit(f"//{request.host}").hostname or ""


def _from_here(reach: Reach) -> bool:
    """A link from a mail or a wiki may open a page; nothing else may come from elsewhere."""
    direct = None if _asked_for() == reach.public_name else f"http://{request.host}"
    if request.origin not in (None, reach.origin, direct):
        return False
    opens_page = request.method in _READING and request.headers.get("Sec-Fetch-Mode") == "navigate"
    return opens_page or request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
