"""Moves a workspace's catalog from its SQLite file to PostgreSQL."""

from contextlib import closing
from pathlib import Path

from forewarn.db import store
from forewarn.db.catalog import Catalog
from forewarn.db.migrations.upgrade import connect, save_copy
from forewarn.db.moving import copy_rows, shut_others_out
from forewarn.engine.errors import ForewarnError
from forewarn.service import settings
from forewarn.service.access import needs
from forewarn.service.backup import as_toml
from forewarn.service.workspace import BACKUPS, CATALOG, Workspace


@needs("accounts")
def move_catalog(workspace: Workspace, address: str) -> Path:
    """Gives the copy of the old catalog. The workspace has to be opened anew afterwards."""
    if workspace.settings.catalog:
        raise ForewarnError(
            f"The catalog is in PostgreSQL already, at {workspace.catalog.name}. To change "
            "databases, restore a backup and move that."
        )
    if not address.startswith("postgresql://"):
        raise ForewarnError('Give the database as a URL like "postgresql://user@host/forewarn".')
    old, kept = workspace.root / CATALOG, workspace.root / BACKUPS / "catalog-before-move.sqlite"
    workspace.catalog.close()
    with connect(old) as source:
        # Whatever another process wrote here after the copy would be lost.
        shut_others_out(source, str(old))
        save_copy(source, kept)
        with closing(Catalog(address)) as target, target.writing() as session:
            if target.changes():
                raise ForewarnError(f"{target.name} holds a catalog. Give an empty database.")
            copy_rows(source, session.connection())
        _set_catalog(workspace.root / settings.NAME, address)
        # One that has been waiting for its turn must fail, and not write where nobody reads.
        source.exec_driver_sql("DROP TABLE revision")
        source.commit()
    store.remove(old)
    return kept


def _set_catalog(path: Path, address: str) -> None:
    before = path.read_text(encoding="utf-8-sig") if path.exists() else ""
    with store.writing(path) as partial:
        partial.touch(0o600)  # the address may hold a password
        partial.write_text(as_toml(settings.Settings(catalog=address)) + before, encoding="utf-8")
