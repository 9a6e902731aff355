"""The people who may use the server, each with one role."""

import unicodedata
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from forewarn.db.tables.accounts import AccountRow, CredentialRow
from forewarn.engine.errors import ForewarnError
from forewarn.service.access import OWNER, ROLES, Role, needs
from forewarn.service.groups import clean_name, fold
from forewarn.service.views import NotFoundError, require, view_of
from forewarn.service.workspace import Workspace

SHORTEST_PASSWORD, LONGEST_PASSWORD = 12, 256
_FEWEST_DIFFERENT = 5


@dataclass(frozen=True)
class Account:
    id: int
    name: str
    role: Role
    created_at: datetime
    signed_in_at: datetime | None


def has_accounts(workspace: Workspace) -> bool:
    with workspace.catalog.reading() as session:
        return bool(session.scalar(select(exists().select_from(AccountRow))))


@needs("accounts")
def list_accounts(workspace: Workspace) -> list[Account]:
    with workspace.catalog.reading() as session:
        rows = session.scalars(select(AccountRow).order_by(AccountRow.folded_name))
        return [view_of(Account, row) for row in rows]


@needs("accounts")
def get_account(workspace: Workspace, account_id: int) -> Account:
    with workspace.catalog.reading() as session:
        return view_of(Account, require(session, AccountRow, account_id, "account"))


@needs("accounts")
def find_account(workspace: Workspace, name: str) -> Account:
    with workspace.catalog.reading() as session:
        return view_of(Account, account_called(session, name))


@needs("accounts")
def add_account(workspace: Workspace, name: str, role: Role, password: str) -> Account:
    """From the first one on, the server asks everyone to sign in."""
    name = clean_name(unicodedata.normalize("NFC", name))
    if not name.isprintable():
        raise ForewarnError("A name cannot hold invisible characters.")
    if key_of(name) == key_of(OWNER.name):
        raise ForewarnError(f'"{name}" is the author of what is done without an account.')
    row = AccountRow(name=name, folded_name=key_of(name), role=_checked(role))
    row.password = hashed(password, name)
    with workspace.catalog.writing() as session:
        if session.scalar(select(AccountRow.id).filter_by(folded_name=row.folded_name)):
            raise ForewarnError(f'There is an account "{name}" already.')
        session.add(row)
        session.flush()
        return view_of(Account, row)


@needs("accounts")
def set_role(workspace: Workspace, name: str, role: Role) -> None:
    """It holds from their next request on, for their tokens too."""
    with workspace.catalog.writing() as session:
        _of_another(workspace, session, name, "change your own role").role = _checked(role)


@needs("accounts")
def reset_password(workspace: Workspace, name: str, password: str) -> None:
    """Ends their sessions and revokes their tokens, in case the old one was stolen."""
    new = hashed(password, name)
    with workspace.catalog.writing() as session:
        row = _of_another(workspace, session, name, "reset your own password without the old one")
        row.password = new
        session.execute(delete(CredentialRow).filter_by(account_id=row.id))


@needs("accounts")
def remove_account(workspace: Workspace, name: str) -> None:
    """Their name stays on what they wrote, and in the log of disclosures."""
    with workspace.catalog.writing() as session:
        session.delete(_of_another(workspace, session, name, "remove your own account"))


def account_called(session: Session, name: str) -> AccountRow:
    if row := session.scalar(select(AccountRow).filter_by(folded_name=key_of(name))):
        return row
    raise NotFoundError(f'There is no account "{name}" in this workspace.')


def key_of(name: str) -> str:
    return fold(unicodedata.normalize("NFKC", name))


def hashed(password: str, name: str) -> str:
    from argon2 import PasswordHasher

    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise ForewarnError(
            f"A password needs {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters."
        )
    if len(set(password)) < _FEWEST_DIFFERENT or key_of(password) == key_of(name):
        raise ForewarnError("That password is too easy to guess. A few unrelated words will do.")
    return PasswordHasher().hash(_typed(password))


def matches(password: str, stored: str | None) -> bool:
    """It takes as long with no account as with one, so the time tells nobody which names exist."""
    from argon2 import PasswordHasher
    from argon2.exceptions import VerifyMismatchError

    if stored is None:
        PasswordHasher().hash(_typed(password))
        return False
    try:
        return PasswordHasher().verify(stored, _typed(password))
    except VerifyMismatchError:
        return False


def _typed(password: str) -> bytes:
    """Keyboards differ in how they compose an accented letter."""
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")


def _checked(role: Role) -> Role:
    if role not in ROLES:
        raise ForewarnError(f"A role is one of: {', '.join(ROLES)}.")
    return role


def _of_another(workspace: Workspace, session: Session, name: str, deed: str) -> AccountRow:
    """So the last administrator cannot lock the team out."""
    row = account_called(session, name)
    if row.name == workspace.actor.name:
        raise ForewarnError(f"You cannot {deed}.")
    return row
