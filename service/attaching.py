"""Joins a flight's annotations to the findings that overlap them, and keeps what follows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from forewarn.db.tables.analyses import AnalysisRow, FindingRow
from forewarn.db.tables.annotations import AnnotationRow, JudgementRow
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.episodes import NEIGHBOUR_S
from forewarn.engine.findings import SEVERITIES, Finding
from forewarn.engine.risk.matrix import SEVERITY_LABELS
from forewarn.service.concern import rank

_INSTANT_S = 0.01
_STANDING = ("confirmed", "follow_up")
OF_A_MODEL = ("precursor", "sensor_fault")
_MATRIX_ORDER: list[str | None] = [None, *reversed(SEVERITY_LABELS)]
_FINDING_ORDER: list[str | None] = [None, *SEVERITIES]


@dataclass(frozen=True)
class Place:
    """What is left of a finding once its flight has been analysed again."""

    start_s: float
    end_s: float
    kind: str
    rule: str | None
    variable: str | None

    @classmethod
    def of(cls, finding: Finding | FindingRow) -> "Place":
        variable = next(iter(finding.variables), None) if finding.kind == "sensor_fault" else None
        return cls(finding.start_s, finding.end_s, finding.kind, finding.rule, variable)


def attach(session: Session, flight: FlightRow) -> None:
    """To be called whenever the flight's findings or annotations change. It reads no other's."""
    annotations = session.scalars(select(AnnotationRow).filter_by(flight_id=flight.id)).all()
    findings = session.scalars(select(FindingRow).filter_by(flight_id=flight.id)).all()
    attached: dict[int, list[FindingRow]] = defaultdict(list)
    owners: dict[int, AnnotationRow] = {}
    for method in {finding.method for finding in findings}:
        owners |= _owners(annotations, [one for one in findings if one.method == method])
    for finding in findings:
        if best := owners.get(finding.id):
            attached[best.id].append(finding)
        finding.annotation_id, finding.verdict = (best.id, best.verdict) if best else (None, None)
    default = [finding for finding in findings if finding.method == "default"]
    if flight.status != "not_analysed":
        rank(flight, default)
    if annotations:
        for annotation in annotations:
            if own := attached[annotation.id]:
                gravest = max(own, key=lambda f: (f.priority or 0, SEVERITIES.index(f.severity)))
                annotation.finding_severity = gravest.severity
                annotation.finding_summary = gravest.summary
        _count_once(annotations, default)
        _judge(session, flight, annotations, attached)


def fit(place: AnnotationRow | Place, finding: FindingRow) -> float:
    """How well their spans agree, up to 1. 0 where the annotation is not about the finding."""
    if place.kind is None:
        about = not _grazes(place, finding)
    elif place.variable:  # another model may call the same fault a jump or a drift
        about = (place.kind, place.variable) == (finding.kind, finding.first_variable)
    else:
        about = (place.kind, place.rule) == (finding.kind, finding.rule)
    shared_s, lengths_s = _overlap(place, finding)
    return round(shared_s / (sum(lengths_s) - shared_s), 9) if about else 0


def _overlap(*spans: AnnotationRow | Place | FindingRow) -> tuple[float, list[float]]:
    """The seconds that they share, and those of each."""
    starts = [span.start_s for span in spans]
    ends = [max(span.end_s, span.start_s + _INSTANT_S) for span in spans]
    return max(min(ends) - max(starts), 0), [b - a for a, b in zip(starts, ends, strict=True)]


def _grazes(place: AnnotationRow | Place, finding: FindingRow) -> bool:
    shared_s, lengths_s = _overlap(place, finding)
    return 2 * shared_s < min(lengths_s)


def _owners(
    annotations: Sequence[AnnotationRow], findings: Sequence[FindingRow]
) -> dict[int, AnnotationRow]:
    """By finding, of one method. One that was made on such a finding comes before a marked span."""
    pairs = []
    for annotation in (one for one in annotations if one.kind or one.verdict):
        near = [(share, f) for f in findings if (share := fit(annotation, f))]
        closest = max((share for share, _ in near), default=0)
        # A neighbour that it only grazes has been seen by nobody, and stays in the queue.
        pairs += [
            (annotation.kind is not None, share, annotation.id, finding.id, annotation)
            for share, finding in near
            if share == closest or not _grazes(annotation, finding)
        ]
    best = {pair[3]: pair for pair in sorted(pairs)}
    placed = {pair[2] for pair in best.values()}
    # Where two findings have become one, a dismissal of the one must not bury the other.
    for of_a_finding, share, annotation_id, finding_id, annotation in sorted(pairs, reverse=True):
        _, rivals_share, *_, rival = best[finding_id]
        buried = annotation.verdict in _STANDING and rival.verdict not in _STANDING
        if of_a_finding and buried and annotation_id not in placed and rivals_share < 1:
            best[finding_id] = (of_a_finding, share, annotation_id, finding_id, annotation)
            placed.add(annotation_id)
    return {finding_id: pair[-1] for finding_id, pair in best.items()}


def _count_once(annotations: Sequence[AnnotationRow], findings: Sequence[FindingRow]) -> None:
    """A stall with its precursor and its low speed is one event, however many were confirmed."""

    def reach(annotation: AnnotationRow) -> tuple[float, float]:
        episodes = {f.episode for f in findings if f.annotation_id == annotation.id}
        spans = [(f.start_s, f.end_s) for f in findings if f.episode in episodes]
        starts, ends = zip((annotation.start_s, annotation.end_s), *spans, strict=True)
        return min(starts), max(ends)

    confirmed = sorted((reach(a), a.id, a) for a in annotations if a.verdict == "confirmed")
    groups: list[list[AnnotationRow]] = []
    until_s = float("-inf")
    for (start_s, end_s), _, annotation in confirmed:
        if start_s > until_s + NEIGHBOUR_S:
            groups.append([])
        groups[-1].append(annotation)
        until_s = max(until_s, end_s)
    counted = {max(group, key=_gravity).id for group in groups}
    for annotation in annotations:
        annotation.occurrence = annotation.id in counted


def _gravity(annotation: AnnotationRow) -> tuple[int, ...]:
    """A person's assessment comes before the detector's."""
    return (
        _MATRIX_ORDER.index(annotation.severity),
        annotation.likelihood or 0,
        annotation.category is not None,
        _FINDING_ORDER.index(annotation.finding_severity),
        -annotation.id,
    )


def _judge(
    session: Session,
    flight: FlightRow,
    annotations: Sequence[AnnotationRow],
    attached: dict[int, list[FindingRow]],
) -> None:
    verdicts = {annotation.id: annotation.verdict for annotation in annotations}
    scored_by = select(AnalysisRow.method, AnalysisRow.model_id).filter_by(flight_id=flight.id)
    models = dict(session.execute(scored_by).all())
    wanted = {
        (annotation_id, models.get(f.method) if f.kind in OF_A_MODEL else None, f.kind, f.rule)
        for annotation_id, findings in attached.items()
        for f in findings
    }
    stored = select(JudgementRow).where(JudgementRow.annotation_id.in_(verdicts))
    for row in session.scalars(stored).all():
        key = row.annotation_id, row.model_id, row.kind, row.rule
        if key in wanted or row.model_id not in (None, *models.values()):
            row.verdict = verdicts[row.annotation_id]
        else:
            session.delete(row)
        wanted.discard(key)
    session.add_all(
        JudgementRow(
            annotation_id=annotation_id,
            simulated=flight.simulated,
            model_id=model_id,
            kind=kind,
            rule=rule,
            verdict=verdicts[annotation_id],
        )
        for annotation_id, model_id, kind, rule in wanted
    )
