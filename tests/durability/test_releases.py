"""Every release's workspace opens whole, and no migration can lose it."""

import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pytest
from sqlalchemy import make_url

from forewarn.db.migrations import upgrade
from forewarn.db.moving import copy_rows
from forewarn.engine.errors import ForewarnError
from forewarn.service.analysis import analyse_flights
from forewarn.service.annotations import list_annotations
from forewarn.service.checking import check
from forewarn.service.credentials import identify, sign_in
from forewarn.service.disclosures import list_disclosures
from forewarn.service.findings import get_analysis, load_scores
from forewarn.service.flights import load_flight
from forewarn.service.groups import list_types
from forewarn.service.jobs import get_job, list_jobs
from forewarn.service.mapping import list_pending, list_profiles
from forewarn.service.models import get_model, list_models
from forewarn.service.risk.history import get_weights
from forewarn.service.risk.importing import list_waiting
from forewarn.service.risk.overview import monthly_index
from forewarn.service.rules import get_rules
from forewarn.service.spin.uploads import list_uploads, open_upload
from forewarn.service.worker import work
from forewarn.service.workspace import Workspace

from .contents import files_in, raw_rows
from .keep_workspace import KEPT, PASSWORD, WEIGHTS

STEEP = 5  # the flight with verdicts


def verdicts(workspace):
    findings = get_analysis(workspace, STEEP).findings
    return {(one.kind, one.rule, one.verdict) for one in findings if one.verdict}


@pytest.mark.parametrize("kept", sorted(KEPT.glob("*.zip")), ids=lambda path: path.stem)
def test_a_release_s_workspace_opens_whole(kept, tmp_path, open_workspace):
    with zipfile.ZipFile(kept) as archive:
        archive.extractall(tmp_path)
    rows, files = raw_rows(tmp_path / "catalog.sqlite"), files_in(tmp_path, "*/**/*")
    workspace = open_workspace(tmp_path)

    migrated = raw_rows(tmp_path / "catalog.sqlite")
    for table in rows.keys() - {"alembic_version", "sqlite_sequence"}:
        for before, after in zip(rows[table], migrated[table], strict=True):
            assert before.items() <= after.items(), table
    assert files.items() <= files_in(tmp_path, "*/**/*").items()
    assert check(workspace).defects == []

    (kind,) = list_types(workspace, simulated=True)
    assert get_rules(workspace, kind.id).reference.vref == 62
    assert [profile.name for profile in list_profiles(workspace)] == ["Simulated logger"]
    assert [file.source for file in list_pending(workspace)] == ["simulated_waiting.csv"]
    assert [len(open_upload(workspace, key).time_s) for key in list_uploads(workspace)] == [80]
    assert load_flight(workspace, STEEP).channels["roll"].values.max() > 70
    given = verdicts(workspace)
    assert {verdict for *_, verdict in given} == {"confirmed", "false_alarm"}

    for model in list_models(workspace):
        assert len(get_model(workspace, model.id).flights) == 3
        stored = load_scores(workspace, STEEP, model.method)
        assert analyse_flights(workspace, [STEEP], model.method).failures == []
        assert get_analysis(workspace, STEEP, model.method).model.id == model.id
        again = load_scores(workspace, STEEP, model.method)
        assert np.isfinite(again.expected).mean() > 0.5
        np.testing.assert_allclose(again.expected, stored.expected, 1e-3, 1e-2)
    assert {model.method for model in list_models(workspace)} == {"default", "paper"}
    assert verdicts(workspace) == given

    (waiting,) = (job for job in list_jobs(workspace, active_only=True) if job.kind == "analyse")
    work(workspace, "flights", idle_s=0)
    assert get_job(workspace, waiting.id).message == "Analysed 1 flight."

    if "accounts" in rows:
        assert_has_people_and_a_register(workspace)


def assert_has_people_and_a_register(workspace):
    session = sign_in(workspace, "Analyst", PASSWORD, "127.0.0.1")
    assert identify(workspace, "session", session).role == "analyst"
    assert [one.reason for one in list_disclosures(workspace)] == ["A simulated inquiry"]
    (span,) = list_annotations(workspace, 1)
    assert (span.verdict, span.severity, len(span.history)) == ("confirmed", "D", 4)
    assert [one.text for one in (*span.comments, *span.actions)] == [
        "A simulated comment",
        "A simulated action",
    ]
    assert get_weights(workspace) == WEIGHTS
    assert sum(month.events for month in monthly_index(workspace)) == 13
    assert [file.source for file in list_waiting(workspace)] == ["simulated-unclear.csv"]


def test_a_migration_first_keeps_the_catalog_as_it_was(root, open_workspace):
    before = raw_rows(root / "catalog.sqlite")
    open_workspace(root)
    assert raw_rows(root / "backups" / "catalog-0001.sqlite") == before


def test_so_does_one_in_postgresql(root, postgresql, open_workspace):
    before = raw_rows(root / "catalog.sqlite")
    url = make_url(postgresql).set(drivername="postgresql+psycopg")
    with upgrade.connect(root / "catalog.sqlite") as source, upgrade.connect(url) as target:
        upgrade._migrate(target, "0001")
        copy_rows(source, target)
        target.commit()
    (root / "catalog.sqlite").unlink()
    (root / "settings.toml").write_text(f'catalog = "{postgresql}"')
    assert len(verdicts(open_workspace(root))) == 2
    kept = raw_rows(root / "backups" / "catalog-0001.sqlite")
    del before["sqlite_sequence"], kept["sqlite_sequence"]
    assert kept == before


def test_a_migration_that_fails_half_way_changes_nothing(root, monkeypatch):
    before = raw_rows(root / "catalog.sqlite")
    migrate = upgrade._migrate

    def half_way(connection, _revision):
        migrate(connection, "0003")
        raise MemoryError

    monkeypatch.setattr(upgrade, "_migrate", half_way)
    with pytest.raises(MemoryError):
        Workspace(root)
    assert raw_rows(root / "catalog.sqlite") == before


def test_no_migration_runs_under_a_process_of_the_release_before(root, monkeypatch):
    monkeypatch.setattr("forewarn.db.moving.WAIT_MS", 50)
    with closing(sqlite3.connect(root / "catalog.sqlite")) as older:
        older.execute("SELECT * FROM flights").fetchall()
        with pytest.raises(ForewarnError, match=r"open in another process.*Stop the server"):
            Workspace(root)
        assert older.execute("SELECT * FROM alembic_version").fetchall() == [("0001",)]


def test_a_newer_workspace_is_refused_untouched(root):
    with closing(sqlite3.connect(root / "catalog.sqlite")) as newer, newer:
        newer.execute("UPDATE alembic_version SET version_num = '9999'")
    (root / "catalog.lock").unlink()
    before = files_in(root)
    with pytest.raises(ForewarnError, match="written by a newer Forewarn"):
        Workspace(root)
    assert files_in(root) == before
