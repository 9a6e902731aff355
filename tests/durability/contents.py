"""What a workspace holds, in a form that can be compared."""

import sqlite3
from contextlib import closing

from sqlalchemy import select

from forewarn.db.tables.base import Table


def rows_in(workspace):
    with workspace.catalog.reading() as session:
        return {
            name: session.execute(select(table).order_by(*table.primary_key)).all()
            for name, table in Table.metadata.tables.items()
            if name != "revision"
        }


def raw_rows(catalog):
    """Of a SQLite file of any revision."""
    with closing(sqlite3.connect(catalog)) as connection:
        connection.row_factory = sqlite3.Row
        names = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {
            name: [dict(row) for row in connection.execute(f'SELECT * FROM "{name}"')]
            for (name,) in names
        }


def files_in(root, *patterns):
    found = (path for pattern in patterns or ["**/*"] for path in root.glob(pattern))
    return {path.relative_to(root): path.read_bytes() for path in found if path.is_file()}


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    # Much of a small archive of arrays is headers, which nothing reads.
    at = content.index(b"NUMPY") + 128 if path.suffix == ".npz" else len(content) // 3
    content[at] ^= 4
    path.write_bytes(content)
