import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import event, func, select
from sqlalchemy.exc import IntegrityError

from forewarn.db.catalog import REVISION, Catalog
from forewarn.db.migrations.upgrade import configuration
from forewarn.db.tables.base import Table
from forewarn.db.tables.imports import ImportEntryRow, ImportRow
from forewarn.engine.errors import ForewarnError


@pytest.fixture
def path(tmp_path):
    return tmp_path / "catalog.sqlite"


@pytest.fixture(params=["path", "postgresql"])
def place(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def catalog(place):
    with closing(Catalog(place)) as opened:
        yield opened


def test_the_migrations_make_the_tables(catalog):
    with catalog.reading() as session:
        context = MigrationContext.configure(session.connection())
        assert compare_metadata(context, Table.metadata) == []
        assert context.get_current_revision() == REVISION
    assert ScriptDirectory.from_config(configuration()).get_current_head() == REVISION


def test_an_up_to_date_catalog_opens_without_alembic(path):
    Catalog(path).close()
    code = (
        "import sys, pathlib; from forewarn.db.catalog import Catalog;"
        "Catalog(pathlib.Path(sys.argv[1])); sys.exit('alembic' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, path], check=True)


def test_a_newer_catalog_is_refused_untouched(path):
    Catalog(path).close()
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = path.read_bytes()
    with pytest.raises(ForewarnError, match="newer Forewarn"):
        Catalog(path)
    assert path.read_bytes() == before


def test_a_newer_catalog_is_refused_in_either_database(catalog, place):
    with catalog.writing() as session:
        session.connection().exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(ForewarnError, match="newer Forewarn"):
        Catalog(place)


def test_a_database_that_is_not_there_is_named_without_its_password(postgresql_server):
    address = postgresql_server.replace("@", ":hunter2@") + "/absent"
    with pytest.raises(ForewarnError, match=r'database "absent" does not exist') as raised:
        Catalog(address)
    assert "hunter2" not in str(raised.value)


def test_a_file_that_is_no_catalog_is_named(path):
    path.write_text("These are my notes, and not a database. " * 20)
    with pytest.raises(ForewarnError, match=r"catalog\.sqlite cannot be used: file is not a"):
        Catalog(path)


def test_a_failed_transaction_leaves_nothing(catalog):
    def add_an_orphan():
        with catalog.writing() as session:
            session.add(ImportRow(label="first"))
            session.flush()
            text = dict.fromkeys(("source", "location", "outcome", "message"), "")
            session.add(ImportEntryRow(import_id=99, flight_ids=[], **text))

    with pytest.raises(IntegrityError, match=r"(?i)foreign key"):
        add_an_orphan()
    with catalog.reading() as session:
        assert session.scalar(select(func.count(ImportRow.id))) == 0
    assert catalog.changes() == 0


def test_writers_that_read_first_take_turns(catalog):
    def append(_):
        with catalog.writing() as session:
            session.add(ImportRow(label=str(session.scalar(select(func.count(ImportRow.id))))))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(append, range(20)))
    with catalog.reading() as session:
        assert sorted(map(int, session.scalars(select(ImportRow.label)))) == list(range(20))
    assert catalog.changes() == 20


def test_a_reader_does_not_wait_for_a_writer(catalog):
    with catalog.writing() as writer:
        writer.add(ImportRow(label="not yet"))
        writer.flush()
        with catalog.reading() as reader:
            assert reader.scalar(select(ImportRow)) is None


def test_no_writer_begins_until_a_commit_and_its_checkpoint_are_over(path, monkeypatch):
    monkeypatch.setattr("forewarn.db.catalog._WAIT_FOR_WRITER_S", 0.05)
    refusals = []

    def rival(_session):
        with pytest.raises(ForewarnError, match="locked") as refused, other.writing():
            pass
        refusals.append(refused)

    with (
        closing(Catalog(path)) as one,
        closing(Catalog(path)) as other,
        ThreadPoolExecutor(1) as pool,
        one.writing() as session,
    ):
        event.listen(session, "after_commit", lambda done: pool.submit(rival, done).result())
    assert len(refusals) == 1
