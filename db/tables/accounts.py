"""Who may sign in, and who has seen which identities."""

from datetime import datetime

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from forewarn.db.tables.base import LASTING_IDS, Table, now, owner


class AccountRow(Table):
    __tablename__ = "accounts"
    __table_args__ = LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    folded_name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]
    password: Mapped[str]  # its Argon2 hash
    created_at: Mapped[datetime] = mapped_column(default=now)
    signed_in_at: Mapped[datetime | None]


class CredentialRow(Table):
    """A browser's session or an API token."""

    __tablename__ = "credentials"
    __table_args__ = LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    account_id: Mapped[int] = owner("accounts.id", index=True)
    kind: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)  # SHA-256: the secret itself is never kept
    label: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    expires_at: Mapped[datetime]

    account: Mapped[AccountRow] = relationship(lazy="joined", innerjoin=True)


class DisclosureRow(Table):
    """It has no foreign key, since the log outlives accounts and flights."""

    __tablename__ = "disclosures"
    __table_args__ = (Index(None, "account_id", "ends_at"), LASTING_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    account_id: Mapped[int]
    name: Mapped[str]
    flight_id: Mapped[int | None]  # None: every flight
    reason: Mapped[str]
    started_at: Mapped[datetime]
    ends_at: Mapped[datetime]


class FormerAircraftRow(Table):
    """Comments may go on naming an aircraft whose flights are gone, and it has to stay hidden."""

    __tablename__ = "former_aircraft"

    name: Mapped[str] = mapped_column(primary_key=True)


class SecretRow(Table):
    """Random keys, made with the catalog: one for aliases, and one that signs cookies."""

    __tablename__ = "secrets"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]
