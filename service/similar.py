"""The findings elsewhere in the fleet that are most like one, and what people made of them."""

import re
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, select, union_all
from sqlalchemy.orm import Session

from forewarn.db.tables.analyses import FindingRow
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.findings import SEVERITIES, Severity
from forewarn.engine.flight.phases import PHASES, PhaseName
from forewarn.engine.flight.variables import describe, per_engine
from forewarn.service.access import needs
from forewarn.service.fleet import FlightSummary, summarise
from forewarn.service.verdicts import Verdict
from forewarn.service.views import require, view_of
from forewarn.service.workspace import Workspace

_VARIABLES = 6  # those further down a finding's list say little about it
_LEAST_LIKENESS = 0.5
# How many of the newest findings each look-up takes, so that the fleet's size does not matter.
_MANY, _FEW = 200, 25
_SIDES = re.compile(r"\b(?:above|below)\b")
_COMPARED = (
    *(FindingRow.id, FindingRow.flight_id, FindingRow.variables, FindingRow.rule, FindingRow.phase),
    *(FindingRow.start_s, FindingRow.end_s, FindingRow.severity, FindingRow.summary),
    *(FindingRow.verdict, FlightRow.type_id),
)


@dataclass(frozen=True)
class SimilarFinding:
    id: int
    flight: FlightSummary
    severity: Severity
    phase: PhaseName | None
    summary: str
    verdict: Verdict | None
    likeness: float  # from 0 to 1; no probability


@needs("flights")
def similar_findings(workspace: Workspace, finding_id: int, most: int = 5) -> list[SimilarFinding]:
    """Of the same kind, the likest first, and one from each other flight.

    Simulated findings are never offered for a real one, nor the other way round.
    """
    with workspace.catalog.reading() as session:
        finding = require(session, FindingRow, finding_id, "finding")
        flight = session.get_one(FlightRow, finding.flight_id)
        rated = [
            (_likeness(finding, other, other.type_id == flight.type_id), other)
            for other in _candidates(session, finding, flight.simulated)
        ]
        best: dict[int, tuple[float, Any]] = {}
        # Among equals, one with a verdict tells more.
        for likeness, other in sorted(rated, key=lambda r: (-r[0], not r[1].verdict, -r[1].id)):
            if likeness >= _LEAST_LIKENESS and len(best) < most:
                best.setdefault(other.flight_id, (likeness, other))
        flights = summarise(session, [session.get_one(FlightRow, one) for one in best])
    return [
        view_of(SimilarFinding, other, flight=summary, likeness=likeness)
        for summary, (likeness, other) in zip(flights, best.values(), strict=True)
    ]


def _candidates(session: Session, finding: FindingRow, simulated: bool) -> list[Any]:
    """Each look-up reads the end of one range of an index, and no more."""

    def newest(count: int, variable: str | None, condition: ColumnElement[bool]) -> Any:
        led_by = (FindingRow.kind == finding.kind, FindingRow.first_variable == variable)
        ids = select(FindingRow.id).where(*led_by, condition).order_by(FindingRow.id.desc())
        return select(ids.limit(count).subquery())

    first, same_phase = finding.first_variable, FindingRow.phase == finding.phase
    others = dict.fromkeys([*finding.variables[1:3], *_on_other_engines(first)])
    look_ups = union_all(
        newest(_MANY, first, same_phase),
        newest(_MANY, first, FindingRow.verdict.is_not(None)),
        *(newest(_FEW, first, FindingRow.phase == p) for p in PHASES if p != finding.phase),
        *(newest(_FEW, name, same_phase) for name in others),
    )
    # The rest is decided here, since in SQL it could make a look-up run on through the fleet.
    rows = session.execute(
        select(*_COMPARED, FindingRow.method, FlightRow.simulated)
        .join(FlightRow, FlightRow.id == FindingRow.flight_id)
        .where(FindingRow.id.in_(look_ups))
    )
    wanted = (finding.method, simulated)
    return [
        r for r in rows if (r.method, r.simulated) == wanted and r.flight_id != finding.flight_id
    ]


def _likeness(one: FindingRow, other: Any, same_type: bool) -> float:
    if one.rule != other.rule:
        return 0
    shorter, longer = sorted(max(f.end_s - f.start_s, 1) for f in (one, other))
    steps = abs(SEVERITIES.index(one.severity) - SEVERITIES.index(other.severity))
    own, theirs = _weights(one.variables), _weights(other.variables)
    shared = sum(min(weight, theirs.get(name, 0)) for name, weight in own.items()) if own else 1
    # Too fast is not like too slow, and only the sentence keeps the side.
    same_side = _SIDES.findall(one.summary)[:1] == _SIDES.findall(other.summary)[:1]
    return float(
        0.5 * shared * (1 if same_side else 0.4)
        + 0.2 * (one.phase == other.phase)
        + 0.1 * same_type
        + 0.1 * shorter / longer
        + 0.1 * (1 - steps / 2)
    )


def _weights(variables: list[str]) -> dict[str, float]:
    """They add up to 1, and halve down the list. Which engine it was does not matter."""
    stems = list(dict.fromkeys(describe(name).stem or name for name in variables[:_VARIABLES]))
    total = sum(0.5**place for place in range(len(stems)))
    return {stem: 0.5**place / total for place, stem in enumerate(stems)}


def _on_other_engines(name: str | None) -> list[str]:
    stem = describe(name).stem if name else None
    return [other for other in per_engine(stem) if other != name] if stem else []
