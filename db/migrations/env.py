"""Alembic runs this file, with the connection that `upgrade` gave it."""

from alembic import context

from forewarn.db.tables.base import Table

if __name__ == "env_py":  # the name under which Alembic loads it
    context.configure(
        context.config.attributes["connection"],
        target_metadata=Table.metadata,
        render_as_batch=True,
    )
    context.run_migrations()
