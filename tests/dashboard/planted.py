"""The demo fleet made real, with an identity wherever one can be kept, and an account a role."""

import io
import os
import shutil
import sqlite3
from contextlib import closing
from datetime import date, datetime

import numpy as np
from sqlalchemy import select, update

from forewarn.db.signals import read_signals, write_signals
from forewarn.db.tables.flights import FlightRow, TypeRow
from forewarn.db.tables.jobs import JobRow
from forewarn.db.tables.models import ModelRow
from forewarn.engine.evaluation.evaluate import Detection, Evaluation, HeldOutFlight
from forewarn.engine.flight.channel import Channel
from forewarn.engine.spin.trace import COLUMNS
from forewarn.service import annotating, assessments, credentials, jobs, mapping
from forewarn.service.access import ROLES, Actor
from forewarn.service.accounts import add_account
from forewarn.service.disclosures import disclose, end_disclosures
from forewarn.service.finding_pages import list_findings
from forewarn.service.flight_filter import FlightFilter
from forewarn.service.groups import Group
from forewarn.service.importing import import_files
from forewarn.service.live_files import growing_files
from forewarn.service.risk import forecasting, importing, register
from forewarn.service.spin.uploads import add_upload
from forewarn.service.tasks import AnalyseTask, ImportTask
from forewarn.service.workspace import Workspace

PASSWORD = "several plain words"
SAID = "G-ZZQX as QX4711 on 19 July 2019, in wombat 1.csv"
LOG = "Time (s),Altitude (ft),Airspeed (kt),Pitch (deg),Roll (deg)\n" + "".join(
    f"{n},100,0,0,0\n" for n in range(300)
)
TRACE = ",".join(COLUMNS) + "".join(
    f"\n{n / 10},{9000 - 20 * n},110,130,50,0,-80,60,0,60" for n in range(200)
)
REGISTER = "Date,Category,Severity,Description\n" + "".join(
    f'{year}-{month:02}-19,Flight crew,Incident,"{SAID}"\n'
    for year in (2018, 2019)
    for month in range(1, 13)
)


class Planted:
    def __init__(self, demo_folder, folder):
        watched, root = folder / "wombat folder", folder / "workspace"
        watched.mkdir()
        self.workspace = Workspace(shutil.copytree(demo_folder, root), watched=watched)
        self._name_the_flights()
        self._import(watched)
        self._write()
        for name in (*ROLES, "spare"):
            add_account(self.workspace, name, name if name in ROLES else "manager", PASSWORD)
        self.sessions = {r: credentials.sign_in(self.workspace, r, PASSWORD, "") for r in ROLES}
        self.tokens = {r: credentials.create_token(self.workspace, r, "Tests") for r in ROLES}
        disclose(self._as("gatekeeper"), SAID)
        end_disclosures(self._as("gatekeeper"))
        unclear = "Date,Kind,How bad\n2019-01-05,Odd,Very\n"
        self._waiting = {
            role: importing.receive(self._as(role), "unclear.csv", unclear.encode()).id
            for role in ROLES
            if self._as(role).actor.may("register")
        }
        self._files = shutil.copytree(
            root, folder / "kept", copy_function=os.link, ignore=shutil.ignore_patterns("catalog*")
        )
        self._catalog = sqlite3.connect(":memory:")
        with closing(sqlite3.connect(root / "catalog.sqlite")) as live:
            live.backup(self._catalog)

    def ids(self, role):
        return {
            "flight": self.flight,
            "finding": self._finding,
            "log": next(iter(growing_files(self._as("analyst")))),
            "profile": mapping.list_profiles(self._as("analyst"))[0].name,
            "trace": self._trace,
            "event": self._event,
            "register": self._register,
            "waiting": self._waiting.get(role, 1),
            "token": credentials.list_tokens(self.workspace, role)[0].id,
            "spare": len(ROLES) + 1,
            "password": PASSWORD,
        }

    def body(self, kind):
        if kind == "file":
            return {"data": {"file": (io.BytesIO(LOG.encode()), "log.csv")}}
        return {"data": {"trace": TRACE, "register": REGISTER}[kind]}

    def restore(self):
        root = self.workspace.root
        with closing(sqlite3.connect(root / "catalog.sqlite")) as live:
            self._catalog.backup(live)
        for kept in self._files.rglob("*"):
            if kept.is_file() and not (path := root / kept.relative_to(self._files)).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                os.link(kept, path)

    def _as(self, role):
        return self.workspace.acting_as(Actor(role, role))

    def _name_the_flights(self):
        with self.workspace.catalog.writing() as session:
            for table in (FlightRow, TypeRow, ModelRow):
                session.execute(update(table).values(simulated=False))
            for row in session.scalars(select(FlightRow)):
                row.source, row.aircraft, row.original = f"wombat {row.id}.csv", "G-ZZQX", "0" * 64
                row.flown_at = datetime(2019, 7, 19, 3 * row.id)
                row.started = f"{row.flown_at.isoformat()}+00:00"
                row.notes = [{"kind": "doubtful", "text": SAID, "channel": None}]
                path, time_s = self.workspace.store.signals(row.signals), np.arange(600.0)
                words = {"DATE_DAY": 19, "FLT_NUMBER": 7654321, "AIL_1": 2}
                more = {name: Channel(time_s, time_s * 0 + n, 1) for name, n in words.items()}
                write_signals(path, read_signals(path) | more)

    def _import(self, watched):
        (watched / "wombat on the ground.csv").write_text(LOG)
        (watched / "wombat torn.mat").write_bytes(b"MATLAB 5.0")
        for name, column in (("wombat unclear", "spd"), ("wombat mapped", "vel")):
            rows = (f"{n},19/07/2019,G-ZZQX,{n % 7}\n" for n in range(50))
            (watched / f"{name}.tsv").write_text("".join([f"t,a,b,{column}\n", *rows]))
        import_files(self.workspace, [watched])
        (watched / "wombat on the ground.csv").touch()  # the latest, and so the one to follow
        preview = mapping.find_pending(self.workspace, "wombat mapped.tsv").preview
        answers = ["t=time:s", "a=date:day first", "vel=airspeed:kt"]
        mapping.save_profile(
            self.workspace, mapping.answer(preview, "wombat mapped", answers, None)
        )
        for task in (AnalyseTask((1,)), ImportTask((watched,))):
            jobs.submit(self.workspace, task)
        with self.workspace.catalog.writing() as session:
            jobs.finish(session.get(JobRow, 1), "failed", f"{SAID}: {watched}/x: No space left.")
            running = session.get(JobRow, 2)
            running.status, running.message = "running", "Reading wombat never seen.csv"
        self._trace = add_upload(self.workspace, "wombat spin.csv", TRACE.encode())
        received = importing.receive(
            self.workspace, "wombat register.csv", (REGISTER + SAID).encode()
        )
        self._register = received.id

    def _write(self):
        stall = list_findings(self.workspace, FlightFilter(kind="stall"))[0]
        self.flight, self._finding = stall.flight_id, stall.id
        said = {"note": SAID, "comment": SAID, "action": SAID, "owner": SAID, "due": "2040-01-31"}
        annotating.annotate_finding(self.workspace, stall.id, verdict="confirmed", **said)
        annotating.annotate_span(self.workspace, self.flight, 200, 230, note=SAID)
        self._event = register.add_occurrence(
            self.workspace, date(2019, 7, 19), "flight crew", "accident", description=SAID
        ).id
        forecasting.fit_outlook(self.workspace)
        nothing = Detection("All", "", 0, 0, 0, None, None, None)
        held_out = (HeldOutFlight("wombat 1.csv", 1, 0),)
        result = Evaluation("default", 0, False, 1, held_out, 1, 0, None, 0, nothing, None, ())
        assessments._keep(self.workspace, Group(1), "default", result)
