"""Makes this release's simulated workspace, which every later release must open whole.

Run `python -m tests.durability.keep_workspace` once for each release, and commit the zip.
"""

import sqlite3
import sys
import zipfile
from contextlib import closing
from datetime import date
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from forewarn.engine.exceedances.editing import edited
from forewarn.service.access import Actor
from forewarn.service.accounts import add_account
from forewarn.service.analysis import analyse_flights
from forewarn.service.annotating import (
    add_comment,
    annotate_finding,
    annotate_span,
    edit_annotation,
    withdraw_annotation,
)
from forewarn.service.corrective_actions import add_action
from forewarn.service.credentials import create_token
from forewarn.service.disclosures import disclose
from forewarn.service.findings import get_analysis
from forewarn.service.groups import Group, list_types
from forewarn.service.importing import import_files
from forewarn.service.jobs import submit
from forewarn.service.mapping import answer, find_pending, save_profile
from forewarn.service.risk.demo import store_demo_register
from forewarn.service.risk.history import mark_months, set_weights
from forewarn.service.risk.importing import receive
from forewarn.service.risk.register import add_occurrence, correct_occurrence
from forewarn.service.rules import get_rules, save_rules
from forewarn.service.spin.uploads import add_upload
from forewarn.service.tasks import AnalyseTask, TrainTask
from forewarn.service.training import train_model
from forewarn.service.worker import work
from forewarn.service.workspace import Workspace

from .samples import as_csv, circuit, spin, unclear

KEPT = Path(__file__).with_name("workspaces")
TYPE, PASSWORD, WEIGHTS = "Simulated trainer", "a simulated password", (1, 3, 30, 90)


def fill(workspace, folder):
    def bring(**tables):
        for name, table in tables.items():
            (folder / f"{name}.csv").write_bytes(as_csv(table))
        paths = [folder / f"{name}.csv" for name in tables]
        return import_files(workspace, paths, type_name=TYPE).flight_ids

    ids = bring(**{f"simulated-{n}": circuit(n) for n in range(1, 4)})
    (kind,) = list_types(workspace, simulated=True)
    rules = get_rules(workspace, kind.id)
    save_rules(workspace, kind.id, edited(rules, {("reference", "vref"): "62"}))
    train_model(workspace, Group(kind.id), method="paper")
    submit(workspace, TrainTask(Group(kind.id)))
    work(workspace, "models", idle_s=0)

    bring(simulated_mapped=unclear(4))
    preview = find_pending(workspace, "simulated_mapped.csv").preview
    save_profile(workspace, answer(preview, "Simulated logger", ["Spd=airspeed:kt"], None))
    ids += import_files(workspace, [], pending=True).flight_ids
    bring(simulated_waiting=unclear(5).rename(columns={"Altitude (ft)": "Alt"}))
    ids += bring(simulated_steep=circuit(6, bank=75))
    analyse_flights(workspace, ids)
    analyse_flights(workspace, ids[-1:], "paper")

    first, *_, last = get_analysis(workspace, ids[-1]).findings
    annotate_finding(workspace, first.id, verdict="confirmed")
    annotate_finding(workspace, last.id, verdict="false_alarm")
    add_upload(workspace, "simulated-spin.csv", as_csv(spin()))
    submit(workspace, AnalyseTask(tuple(ids[:1])))


def add_people(workspace):
    analyst = add_account(workspace, "Analyst", "analyst", PASSWORD)
    add_account(workspace, "Gatekeeper", "gatekeeper", PASSWORD)
    create_token(workspace, analyst.name, "Simulated script")
    disclose(workspace.acting_as(Actor("Gatekeeper", "gatekeeper")), "A simulated inquiry", 5)
    theirs = workspace.acting_as(Actor(analyst.name, "analyst"))
    span = annotate_span(theirs, 1, 100, 110, verdict="follow_up", note="Simulated")
    edit_annotation(theirs, span.id, verdict="confirmed", category="flight crew", severity="D")
    add_comment(theirs, span.id, "A simulated comment")
    add_action(theirs, span.id, "A simulated action", "Training", date(2030, 1, 1))
    withdraw_annotation(theirs, annotate_span(theirs, 2, 100, 110, note="Simulated").id)


def add_register(workspace):
    store_demo_register(workspace)
    rows = (f"{n},2024-{n:02}-15,Incident,Maintenance,Simulated\n" for n in range(1, 13))
    header = "Id,Date,Severity,Category,Description\n"
    receive(workspace, "simulated-register.csv", "".join([header, *rows]).encode())
    receive(workspace, "simulated-unclear.csv", b"Date,How bad\n2024-01-15,Simulated\n")
    added = add_occurrence(
        workspace, date(2024, 6, 1), "other", "incident", description="Simulated"
    )
    correct_occurrence(workspace, added.id, severity="serious incident")
    mark_months(workspace, "2024-01", "2024-12", hours=900)
    set_weights(workspace, WEIGHTS)


def keep(target):
    with TemporaryDirectory() as scratch:
        workspace = Workspace(Path(scratch, "workspace"))
        fill(workspace, Path(scratch))
        add_people(workspace)
        add_register(workspace)
        workspace.catalog.close()
        with closing(sqlite3.connect(workspace.root / "catalog.sqlite")) as catalog:
            # Stored fits only save time, and all of them would take 3 MB.
            catalog.executescript("DELETE FROM risk_fits WHERE id > 2; VACUUM")
        files = [path for path in sorted(workspace.root.rglob("*")) if path.is_file()]
        for path in files:
            content = path.read_bytes()
            assert not any(folder.encode() in content for folder in (scratch, sys.prefix)), path
        with zipfile.ZipFile(target, "x", zipfile.ZIP_DEFLATED) as archive:
            for path in files:
                archive.write(path, path.relative_to(workspace.root))


if __name__ == "__main__":
    keep(Path(sys.argv[1]) if sys.argv[1:] else KEPT / f"{version('forewarn')}.zip")
