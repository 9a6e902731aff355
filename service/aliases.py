"""What stands in for a flight's identity, for whoever may not see it."""

import hmac
from base64 import b32encode
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property, lru_cache, partial
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

from sqlalchemy import ColumnElement, func, insert, select
from sqlalchemy.orm import Session

from forewarn.db.tables.accounts import FormerAircraftRow, SecretRow
from forewarn.db.tables.flights import FlightRow
from forewarn.db.tables.imports import ImportEntryRow
from forewarn.service.access import OWNER, Actor
from forewarn.service.redaction import Names, redact
from forewarn.service.workspace import Workspace


class Veil:
    """For the asker of a session. To the owner, it gives everything back as it is."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._actor: Actor = session.info.get("asker") or OWNER

    def hides(self, flight_id: int | None = None) -> bool:
        """That flight's identity; with None, any flight's."""
        return not self._actor.knows(flight_id)

    def source(self, flight_id: int, source: str) -> str:
        return f"Flight {flight_id}" if self.hides(flight_id) else source

    def aircraft(self, aircraft: str | None, flight_id: int | None = None) -> str | None:
        return f"AC-{self.code(aircraft)}" if aircraft and self.hides(flight_id) else aircraft

    def text(self, text: str, flight_id: int | None = None) -> str:
        """`flight_id` is of the flight that the text is about, if it is about one."""
        return self._known.redact(text) if text and self.hides(flight_id) else text

    def tells(self, text: str) -> bool:
        """Whether it holds something that is kept from the asker."""
        return self.text(text) != text

    def code(self, name: str) -> str:
        """Keyed, since a plain hash is undone by trying every registration."""
        return b32encode(hmac.digest(self._key, name.encode(), "sha256")).decode()[:6]

    def fleet(self) -> dict[str, str]:
        """Each aircraft as the asker knows it, by its real name."""
        return {name: self.aircraft(name) or name for name in _aircraft(self._session)}

    @cached_property
    def _key(self) -> bytes:
        return self._session.get_one(SecretRow, "aliases").value.encode()

    @cached_property
    def _known(self) -> "_Known":
        with _LOCK:
            return _KNOWN.setdefault(self._session.get_bind(), _Known()).now(self._session)


def anonymous(workspace: Workspace, text: str, flight_id: int | None = None) -> str:
    """Free text as the workspace's actor may read it. For many texts, use one `Veil`."""
    if workspace.actor.knows(flight_id):
        return text
    with workspace.catalog.reading() as session:
        return Veil(session).text(text, flight_id)


def remember_aircraft(session: Session, where: Sequence[ColumnElement[bool]]) -> None:
    """Before those flights are deleted, or given another registration."""
    names = select(FlightRow.aircraft).where(*where, FlightRow.aircraft.is_not(None)).distinct()
    new = names.where(FlightRow.aircraft.not_in(select(FormerAircraftRow.name)))
    session.execute(insert(FormerAircraftRow).from_select(["name"], new))


def month_of(when: datetime | None) -> str | None:
    return f"{when.year:04}-{when.month:02}" if when else None


class _Known:
    """A catalog's names, of which only those that are new since the last time are read."""

    def __init__(self) -> None:
        self._names = Names()
        self._read_to: tuple[int, ...] = (-1, -1)
        # Every flight of a type has the same few hundred channels' names.
        self.redact = lru_cache(maxsize=4096)(partial(redact, names=self._names))

    def now(self, session: Session) -> "_Known":
        tables: tuple[Any, ...] = (FlightRow, ImportEntryRow)
        newest = tuple(session.scalar(select(func.max(table.id))) or 0 for table in tables)
        if newest != self._read_to:
            for table, last in zip(tables, self._read_to, strict=True):
                self._names.add_files(session.scalars(select(table.source).where(table.id > last)))
            self._names.add_aircraft(_aircraft(session))
            self._names.add_aircraft(session.scalars(select(FormerAircraftRow.name)))
            self._read_to = newest
            self.redact.cache_clear()
        return self


_KNOWN: WeakKeyDictionary[object, _Known] = WeakKeyDictionary()
_LOCK = Lock()


def _aircraft(session: Session) -> list[str]:
    return list(filter(None, session.scalars(select(FlightRow.aircraft).distinct())))
