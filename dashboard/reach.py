"""Where the server listens, and by which address people reach it."""

import re
import socket
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from forewarn.engine.errors import ForewarnError

_SITE = re.compile(r"https?://([a-z0-9][a-z0-9.-]*|\[[0-9a-f:]+\])(:\d{1,5})?/?", re.I | re.ASCII)


@dataclass(frozen=True)
class Reach:
    host: str = "127.0.0.1"
    public_url: str | None = None  # what browsers ask a proxy for
    proxy: str = "127.0.0.1"  # the one address that is believed when it says who is asking

    def __post_init__(self) -> None:
        if self.public_url is not None and not _SITE.fullmatch(self.public_url):
            raise ForewarnError(
                f"{self.public_url} cannot be the public address. Give a scheme and a host with "
                "no path, as in https://fdm.example.org"
            )
        if not is_address(self.proxy):
            raise ForewarnError(f"{self.proxy} cannot be the proxy: give its IP address.")

    @property
    def shared(self) -> bool:
        """Whether anyone but this machine's users can reach it."""
        return self.public_url is not None or not is_loopback(self.host)

    @property
    def origin(self) -> str | None:
        """The public address as a browser spells it."""
        if self.public_url is None:
            return None
        return self.public_url.lower().rstrip("/").removesuffix(":443" if self.secure else ":80")

    @property
    def secure(self) -> bool:
        return (self.public_url or "").lower().startswith("https:")

    @property
    def public_name(self) -> str | None:
        return urlsplit(self.public_url or "").hostname

    def names(self) -> set[str]:
        machine = [] if is_loopback(self.host) else [socket.gethostname().lower()]
        names = {"localhost", self.host.lower(), *machine, *(f"{name}.local" for name in machine)}
        return names | ({self.public_name} if self.public_name else set())


def is_loopback(host: str) -> bool:
    return ip_address(host).is_loopback if is_address(host) else host.lower() == "localhost"


def is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True
