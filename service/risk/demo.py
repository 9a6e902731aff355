"""The demo's simulated history. It is on show only while there is no real register."""

from datetime import date

import numpy as np
from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from forewarn.db.tables.risk import OccurrenceRow, RegisterImportRow, RiskResultRow
from forewarn.engine.progress import OnProgress, ignore_progress
from forewarn.engine.risk.index import EVENT_SEVERITIES
from forewarn.engine.risk.matrix import CATEGORIES
from forewarn.engine.risk.months import days_in, month_of, shifted
from forewarn.engine.risk.readers.contents import Contents, MonthRecord, Occurrence
from forewarn.engine.risk.simulate import Shape, simulate_counts
from forewarn.service.risk.forecasting import refit
from forewarn.service.risk.history import load_history
from forewarn.service.risk.storing import store_contents
from forewarn.service.workspace import Workspace

_AIRLINE = Shape(60, (22, 1.4, 0.1, 0), season=0.2, growth=0.04, step=1.9, step_at=40)
_SHARES = np.array([0.24, 0.11, 0.08, 0.14, 0.09, 0.24, 0.1])


def store_demo_register(workspace: Workspace, on_progress: OnProgress = ignore_progress) -> None:
    """Five years of an airline up to last month, and their forecast. Done once."""
    with workspace.catalog.writing() as session:
        if not session.scalar(select(exists().where(RegisterImportRow.simulated))):
            store_contents(session, _simulate(), "Simulated history", "Forewarn", simulated=True)
        history = load_history(session, simulated=True)
    refit(workspace, history, True, on_progress)


def remove_demo_register(session: Session) -> None:
    for table in (OccurrenceRow, RegisterImportRow, RiskResultRow):
        session.execute(delete(table).filter_by(simulated=True))


def _simulate() -> Contents:
    random, events, months = np.random.default_rng(1), [], []
    for at, counts in enumerate(simulate_counts(_AIRLINE, seed=4).astype(int)):
        month = shifted(month_of(date.today()), at - _AIRLINE.months)
        flights = round(3200 * np.exp(_AIRLINE.growth * at / 12) * random.normal(1, 0.02))
        months.append(MonthRecord(month, "complete", flights=flights))
        for severity in np.repeat(np.arange(len(counts)), counts):
            day = date.fromisoformat(f"{month}-{random.integers(days_in(month)) + 1:02}")
            category = CATEGORIES[random.choice(len(CATEGORIES), p=_SHARES)]
            events.append(Occurrence(day, category, EVENT_SEVERITIES[severity], None, "Simulated"))
    return Contents([events], months)
