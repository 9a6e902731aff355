"""Verdicts that version 0.1.0 stored come through whole."""

from contextlib import closing
from datetime import datetime

import pytest
import sqlalchemy as sa
from alembic import command

from forewarn.db.migrations.upgrade import configuration
from forewarn.db.tables.annotations import AnnotationRow
from forewarn.db.tables.flights import FlightRow
from forewarn.service.annotations import list_annotations
from forewarn.service.attaching import attach
from forewarn.service.precision import measure_precision
from forewarn.service.review import decide, list_queue
from forewarn.service.workspace import Workspace

GIVEN_AT = datetime(2026, 5, 4, 3, 2)
FINDINGS = [  # episode, kind, rule, start, end, severity, verdict
    (0, "precursor", None, 100, 130, "medium", "confirmed"),
    (0, "stall", "stall", 125, 140, "high", "confirmed"),
    (1, "exceedance", "hard_landing", 900, 900, "low", "false_alarm"),
    (2, "exceedance", "hard_landing", 950, 950, "medium", None),
]
NO_LONGER_FOUND = (None, "upset", "upset_bank", 500, 510, None, "confirmed")
_BLANKS = {sa.Integer: 1, sa.Boolean: False, sa.JSON: [], sa.DateTime: GIVEN_AT, sa.Float: 0}


def insert(connection, name, /, **values):
    table = sa.Table(name, sa.MetaData(), autoload_with=connection)
    for column in table.columns:
        if not (column.nullable or column.name == "id"):
            blanks = (blank for kind, blank in _BLANKS.items() if isinstance(column.type, kind))
            values.setdefault(column.name, next(blanks, ""))
    connection.execute(table.insert().values(values))


@pytest.fixture(params=["sqlite", "postgresql"])
def released(request, tmp_path):
    url = f"sqlite:///{tmp_path / 'catalog.sqlite'}"
    if request.param == "postgresql":
        address = request.getfixturevalue("postgresql")
        (tmp_path / "settings.toml").write_text(f'catalog = "{address}"')
        url = sa.make_url(address).set(drivername="postgresql+psycopg")
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        config = configuration()
        config.attributes["connection"] = connection
        command.upgrade(config, "0001")
        insert(connection, "types", name="Jet", aircraft_class="transport")
        insert(connection, "flights", status="analysed", finding_count=4, episode_count=3)
        insert(connection, "models", type_id=1, scope="type", method="default")
        insert(connection, "analyses", method="default", model_id=1)
        for episode, kind, rule, start_s, end_s, severity, verdict in (*FINDINGS, NO_LONGER_FOUND):
            own = {
                "kind": kind,
                "rule": rule,
                "start_s": start_s,
                "end_s": end_s,
                "verdict": verdict,
            }
            if severity:
                found = {"episode": episode, "severity": severity, "summary": f"A {kind}."}
                insert(connection, "findings", method="default", **found, **own)
            if verdict:
                insert(connection, "annotations", **own)
    workspace = Workspace(tmp_path)
    with closing(workspace.catalog):
        yield workspace


def test_verdicts_come_through(released):
    def derived():
        with released.catalog.reading() as session:
            counted = session.scalars(sa.select(AnnotationRow.kind).filter_by(occurrence=True))
            awaiting = session.get(FlightRow, 1).awaiting_count
            return (
                sorted(counted),
                awaiting,
                list_annotations(released),
                measure_precision(released),
            )

    counted, awaiting, annotations, precision = migrated = derived()
    assert [(a.kind, a.verdict, a.finding_ids, a.finding_summary) for a in annotations] == [
        ("precursor", "confirmed", (1,), "A precursor."),
        ("stall", "confirmed", (2,), "A stall."),
        ("exceedance", "false_alarm", (3,), "A exceedance."),
        ("upset", "confirmed", (), None),
    ]
    assert [(c.author, c.made_at, c.after) for c in annotations[2].history] == [
        ("Owner", GIVEN_AT, {"verdict": "false_alarm"})
    ]
    assert (counted, awaiting) == (["stall", "upset"], 1)
    assert [(one.right, one.wrong) for one in (*precision.models, *precision.rules)] == [
        (1, 0),
        (0, 1),
        (1, 0),
    ]
    with released.catalog.writing() as session:
        attach(session, session.get(FlightRow, 1))
    assert derived() == migrated

    (waiting,) = list_queue(released)
    assert (waiting.finding_ids, waiting.position.priority) == ((4,), 250)
    decide(released, [4], "follow_up")
    assert [annotation.id for annotation in list_annotations(released)] == [1, 2, 3, 4, 5]
