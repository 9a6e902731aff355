"""A catalog of any size, for timing pages: rows of five real flights over again, with made-up
plans, dates, findings and verdicts. The copies share the real flights' samples."""

import time
from datetime import datetime, timedelta
from itertools import permutations

import numpy as np
from common import DATA
from sqlalchemy import insert, select, text, update

from forewarn.db.tables.analyses import AnalysisRow, FindingRow
from forewarn.db.tables.annotations import AnnotationRow
from forewarn.db.tables.flights import FlightRow
from forewarn.db.tables.jobs import JobRow
from forewarn.engine.findings import SEVERITIES
from forewarn.engine.precursors.inputs import PAPER_VARIABLES
from forewarn.engine.risk.matrix import CATEGORIES
from forewarn.service.analysis import analyse_flights
from forewarn.service.concern import LEAST_PRIORITY
from forewarn.service.importing import import_files
from forewarn.service.routine import queue_routine_work
from forewarn.service.workspace import Workspace

SIZES = (1179, 92_329)
FINDINGS_A_FLIGHT = 11
AIRPORTS = "MSP DTW MEM CLE FAR ORD STL CVG DSM OMA MKE IND MSN GRR BNA ICT TUL LIT"
PLANS = list(permutations((f"K{code}" for code in AIRPORTS.split()), 2))
KINDS = {"precursor": 0.5, "exceedance": 0.395, "sensor_fault": 0.1, "stall": 0.005}
PHASES = ("climb", "cruise", "descent", "approach")
REVIEWED = 0.05
_AT_ONCE = 2000


def both_workspaces(folder):
    """Made unless the folder has them from an earlier run."""
    return [
        Workspace(own) if (own := folder / str(size)).exists() else make_workspace(own, size)
        for size in SIZES
    ]


def make_workspace(folder, flights, seed=0):
    workspace, random = Workspace(folder), np.random.default_rng(seed)
    real = import_files(workspace, [DATA / "dashlink"]).flight_ids
    analyse_flights(workspace, real)
    with workspace.catalog.writing() as session:
        rows, analyses = (
            session.execute(select(table.__table__)).mappings().all()
            for table in (FlightRow, AnalysisRow)
        )
        rules = sorted(set(session.scalars(select(FindingRow.rule))))
        for first in range(len(real), flights, _AT_ONCE):
            made = {FlightRow: [], AnalysisRow: [], AnnotationRow: [], FindingRow: []}
            for number in range(first, min(first + _AT_ONCE, flights)):
                flight = _flight(rows[number % 5], number + 1, random)
                made[FlightRow].append(flight)
                made[AnalysisRow].append({**analyses[number % 5], "flight_id": flight["id"]})
                _add_findings(flight, rules, made, random)
            for table, some in made.items():
                session.execute(insert(table.__table__), some)
        for table, columns in (
            ("coverage", 'method, position, "check", label, assessed, reason, missing'),
            ("measurements", "name, value, time_s, operation, airport, touch_and_go"),
        ):
            copies = (
                "flights f CROSS JOIN copied c ON c.flight_id = (f.id - 1) % 5 + 1 AND f.id > 5"
            )
            session.execute(
                text(
                    f"WITH copied AS MATERIALIZED (SELECT * FROM {table}) "
                    f"INSERT INTO {table} (flight_id, {columns}) "
                    f"SELECT f.id, {columns} FROM {copies}"
                )
            )
    hold_back_training(workspace)
    return workspace


def hold_back_training(workspace):
    """The server would train a model for each of the plans, but not again once cancelled."""
    while not queue_routine_work(workspace):
        time.sleep(1)
    with workspace.catalog.writing() as session:
        session.execute(update(JobRow).values(status="cancelled", message="Cancelled"))


def _flight(real, flight_id, random):
    origin, destination = PLANS[int(len(PLANS) * random.random() ** 1.3)]
    flown_at = datetime(2001, 1, 1) + timedelta(seconds=int(random.integers(4 * 365 * 86400)))
    tail = str(652 + random.integers(35))
    return {
        **real,
        "id": flight_id,
        "source": f"{tail}{flown_at:%Y%m%d%H%M}.mat",
        "aircraft": tail,
        "origin": origin,
        "destination": destination,
        "plan": f"{origin}-{destination}",
        "flown_at": flown_at,
        "original": random.bytes(32).hex(),
        **dict.fromkeys(("finding_count", "episode_count", "awaiting_count"), FINDINGS_A_FLIGHT),
    }


def _add_findings(flight, rules, made, random):
    draws = random.random((FINDINGS_A_FLIGHT, 3)).tolist()
    kinds = random.choice(list(KINDS), FINDINGS_A_FLIGHT, p=list(KINDS.values())).tolist()
    levels = [int(3 * draw[0] ** 4) for draw in draws]
    flight["severity"] = SEVERITIES[max(levels)]
    flight["concern"] = round(10 + 30 * max(levels) + 20 * draws[0][1], 1)
    for episode, (kind, level, (_, which, fate)) in enumerate(
        zip(kinds, levels, draws, strict=True)
    ):
        variable, start_s = PAPER_VARIABLES[int(41 * which)], flight["liftoff_s"] + 150 * episode
        rule = rules[int(len(rules) * which)] if kind == "exceedance" else None
        span = {"flight_id": flight["id"], "start_s": start_s, "end_s": start_s + 20}
        span |= {"kind": kind, "rule": rule}
        verdict = annotation_id = None
        if fate < REVIEWED:
            verdict = "confirmed" if fate < REVIEWED / 5 else "false_alarm"
            annotation_id = flight["id"] * FINDINGS_A_FLIGHT + episode
            flight["awaiting_count"] -= 1
            made[AnnotationRow].append(
                {**span, "id": annotation_id, "verdict": verdict, "severity": "D"}
                | {
                    "category": list(CATEGORIES)[int(6 * which)],
                    "occurrence": verdict == "confirmed",
                }
                | {"author": "Owner", "changed_by": "Owner"}
            )
        made[FindingRow].append(
            {**span, "method": "default", "episode": episode, "raised_s": start_s + 8}
            | {"severity": SEVERITIES[level], "priority": LEAST_PRIORITY[SEVERITIES[level]] + 50}
            | {"variables": [variable], "first_variable": variable, "intentional": False}
            | {"summary": f"A made-up finding in {variable}, for timing alone.", "onsets": []}
            | {"phase": PHASES[episode % 4], "annotation_id": annotation_id, "verdict": verdict}
        )
