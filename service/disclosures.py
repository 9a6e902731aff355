"""A gatekeeper gives a reason, and sees identities for a while. Each time stays in a log."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from forewarn.db.tables.accounts import DisclosureRow
from forewarn.db.tables.base import now
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.errors import ForewarnError
from forewarn.service.access import needs
from forewarn.service.accounts import account_called
from forewarn.service.aliases import Veil
from forewarn.service.views import require, view_of
from forewarn.service.workspace import Workspace

LASTS_MINUTES = 15
SHORTEST_REASON, LONGEST_REASON = 10, 1000


@dataclass(frozen=True)
class Disclosure:
    id: int
    name: str  # of the gatekeeper
    flight_id: int | None  # None: every flight
    reason: str
    started_at: datetime
    ends_at: datetime


@needs("identities")
def disclose(workspace: Workspace, reason: str, flight_id: int | None = None) -> Disclosure:
    """Of one flight, or of all: finding a flight by its registration or date takes that."""
    if workspace.actor.role is None:
        raise ForewarnError("Without accounts nothing is hidden, so there is nothing to disclose.")
    reason = " ".join(reason.split())
    if not SHORTEST_REASON <= len(reason) <= LONGEST_REASON or not reason.isprintable():
        raise ForewarnError(
            f"Give the reason in {SHORTEST_REASON} to {LONGEST_REASON:,} characters of plain text."
        )
    with workspace.catalog.writing() as session:
        if flight_id is not None:
            require(session, FlightRow, flight_id, "flight")
        account, started_at = account_called(session, workspace.actor.name), now()
        row = DisclosureRow(
            account_id=account.id,
            name=account.name,
            flight_id=flight_id,
            reason=reason,
            started_at=started_at,
            ends_at=started_at + timedelta(minutes=LASTS_MINUTES),
        )
        session.add(row)
        session.flush()
        return view_of(Disclosure, row)


@needs("identities")
def end_disclosures(workspace: Workspace) -> None:
    """The actor's own, before their time is up."""
    with workspace.catalog.writing() as session:
        own = update(DisclosureRow).filter_by(name=workspace.actor.name)
        session.execute(own.where(DisclosureRow.ends_at > now()).values(ends_at=now()))


@needs("audit")
def list_disclosures(
    workspace: Workspace, *, offset: int = 0, limit: int | None = None
) -> list[Disclosure]:
    """The newest first. A reason may itself name an aircraft, and is veiled like any text."""
    query = select(DisclosureRow).order_by(DisclosureRow.id.desc()).offset(offset).limit(limit)
    with workspace.catalog.reading() as session:
        veil = Veil(session)
        return [
            view_of(Disclosure, row, reason=veil.text(row.reason, row.flight_id))
            for row in session.scalars(query).all()
        ]


def disclosed_to(session: Session, account_id: int) -> frozenset[int | None]:
    own = select(DisclosureRow.flight_id).filter_by(account_id=account_id)
    return frozenset(session.scalars(own.where(DisclosureRow.ends_at > now())))
