"""Signing in, and the secrets that stand for an account afterwards: sessions and API tokens."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from threading import BoundedSemaphore
from typing import Literal, cast

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from forewarn.db.tables.accounts import AccountRow, CredentialRow, SecretRow
from forewarn.db.tables.base import now
from forewarn.engine.errors import ForewarnError
from forewarn.service.access import Actor, Role, needs
from forewarn.service.accounts import account_called, hashed, key_of, matches
from forewarn.service.disclosures import disclosed_to
from forewarn.service.groups import MAX_NAME_LENGTH, clean_name
from forewarn.service.throttle import Throttle
from forewarn.service.views import require, view_of
from forewarn.service.workspace import Workspace

Kind = Literal["session", "token"]

SESSION_LASTS = timedelta(hours=12)
USUAL_TOKEN_DAYS, MOST_TOKEN_DAYS = 90, 366

# The tightest limit is on a name from one address, so that a stranger cannot easily lock it out.
_BY_NAME_AND_ADDRESS = Throttle(5, 300, "wrong passwords")
_BY_ADDRESS = Throttle(20, 300, "wrong passwords")
_BY_NAME = Throttle(100, 3600, "wrong passwords")
_HASHING = BoundedSemaphore(2)  # each takes 64 MB


class WrongPasswordError(ForewarnError):
    """Or there is no such account, which is not told apart."""


@dataclass(frozen=True)
class Token:
    id: int
    account: str
    label: str
    created_at: datetime
    expires_at: datetime


def sign_in(workspace: Workspace, name: str, password: str, address: str) -> str:
    """Gives the secret of a new session. `address` is where the attempt comes from."""
    checked = _verify(workspace, name, password, address)
    with workspace.catalog.writing(counted=False) as session:
        row = _unchanged(session, checked)
        row.signed_in_at = now()
        session.execute(delete(CredentialRow).where(CredentialRow.expires_at < now()))
        return _issue(session, row, "session", "", SESSION_LASTS)


def sign_out(workspace: Workspace, secret: str) -> None:
    with workspace.catalog.writing(counted=False) as session:
        session.execute(delete(CredentialRow).filter_by(kind="session", digest=_digest(secret)))


def identify(workspace: Workspace, kind: Kind, secret: str) -> Actor | None:
    """Whom it stands for, with the role that they have now."""
    query = select(CredentialRow).filter_by(kind=kind, digest=_digest(secret))
    with workspace.catalog.reading() as session:
        if (row := session.scalar(query.where(CredentialRow.expires_at > now()))) is None:
            return None
        actor = Actor(row.account.name, cast(Role, row.account.role))
        if not actor.may("identities"):
            return actor
        return Actor(actor.name, actor.role, disclosed_to(session, row.account_id))


def cookie_key(workspace: Workspace) -> str:
    with workspace.catalog.reading() as session:
        return session.get_one(SecretRow, "cookies").value


@needs("aggregates")
def change_password(workspace: Workspace, old: str, new: str, address: str) -> str:
    """The actor's own. It ends all their sessions, and gives the secret of a new one."""
    replacement = hashed(new, workspace.actor.name)
    checked = _verify(workspace, workspace.actor.name, old, address)
    with workspace.catalog.writing(counted=False) as session:
        row = _unchanged(session, checked)
        row.password = replacement
        session.execute(delete(CredentialRow).filter_by(account_id=row.id, kind="session"))
        return _issue(session, row, "session", "", SESSION_LASTS)


@needs("aggregates")
def create_token(workspace: Workspace, name: str, label: str, days: int = USUAL_TOKEN_DAYS) -> str:
    """It cannot be read again. Only the owner makes one in another's name."""
    if workspace.actor.role and name != workspace.actor.name:
        raise ForewarnError("A token acts in its account's name, so make it from that account.")
    if not 1 <= days <= MOST_TOKEN_DAYS:
        raise ForewarnError(f"A token lasts from 1 to {MOST_TOKEN_DAYS} days.")
    with workspace.catalog.writing() as session:
        row = account_called(session, name)
        return _issue(session, row, "token", clean_name(label), timedelta(days))


@needs("aggregates")
def list_tokens(workspace: Workspace, name: str | None = None) -> list[Token]:
    """Those that still work: of that account, or of all."""
    if name != workspace.actor.name:
        workspace.actor.require("accounts")
    query = select(CredentialRow).filter_by(kind="token").where(CredentialRow.expires_at > now())
    with workspace.catalog.reading() as session:
        if name is not None:
            query = query.filter_by(account_id=account_called(session, name).id)
        rows = session.scalars(query.order_by(CredentialRow.id))
        return [view_of(Token, row, account=row.account.name) for row in rows]


@needs("aggregates")
def revoke_token(workspace: Workspace, token_id: int) -> None:
    with workspace.catalog.writing() as session:
        row = require(session, CredentialRow, token_id, "token")
        if row.account.name != workspace.actor.name:
            workspace.actor.require("accounts")
        session.delete(row)


def _verify(workspace: Workspace, name: str, password: str, address: str) -> AccountRow:
    key = key_of(name[: 4 * MAX_NAME_LENGTH])
    who, where = (str(workspace.root), key), (str(workspace.root), address)
    _BY_ADDRESS.check(*where)
    _BY_NAME.check(*who)
    _BY_NAME_AND_ADDRESS.count(*who, address)  # beforehand, or guesses sent at once would all pass
    query = select(AccountRow).filter_by(folded_name=key)
    with workspace.catalog.reading() as session:
        row = session.scalar(query) if key.isprintable() else None
    with _HASHING:
        right = matches(password, row.password if row else None)
    if row is None or not right:
        _BY_ADDRESS.count(*where)
        _BY_NAME.count(*who)
        raise WrongPasswordError("The name or the password is wrong.")
    _BY_NAME_AND_ADDRESS.forget(*who, address)
    return row


def _unchanged(session: Session, checked: AccountRow) -> AccountRow:
    """A password may be reset while the old one is being checked."""
    row = session.get(AccountRow, checked.id)
    if row is None or row.password != checked.password:
        raise WrongPasswordError("The name or the password is wrong.")
    return row


def _issue(session: Session, account: AccountRow, kind: Kind, label: str, lasts: timedelta) -> str:
    secret = f"fw_{secrets.token_urlsafe(32)}"
    given = {"kind": kind, "label": label, "digest": _digest(secret), "expires_at": now() + lasts}
    session.add(CredentialRow(account_id=account.id, **given))
    return secret


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
