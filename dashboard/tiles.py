"""The optional server of map tiles. Without one the browser asks nothing of any other host."""

import re
from dataclasses import dataclass

from forewarn.engine.errors import ForewarnError

# The origin goes into the content security policy, so it may hold nothing but a host and a port.
_TEMPLATE = re.compile(r"(https?://[a-z0-9][a-z0-9.-]*(?::\d{1,5})?)/\S*", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True)
class TileServer:
    template: str  # of a Web Mercator tile's address
    credit: str = ""

    def __post_init__(self) -> None:
        placeholders = set(re.findall(r"{[^{}]*}", self.template))
        if not _TEMPLATE.fullmatch(self.template) or placeholders != {"{z}", "{x}", "{y}"}:
            raise ForewarnError(
                f"{self.template} cannot be a tile server. Give one host, with no user name, "
                "as in https://tiles.example.org/{z}/{x}/{y}.png"
            )

    @property
    def origin(self) -> str:
        return "/".join(self.template.split("/")[:3])
