from sqlalchemy import select

from forewarn.db.tables.annotations import AnnotationRow
from forewarn.engine.findings import Finding
from forewarn.service.findings import get_analysis


def found(start_s, end_s, kind="precursor", severity="low", rule=None, variable="pitch", **more):
    summary = f"{kind} at {start_s}"
    return Finding(kind, start_s, end_s, start_s + 1, severity, (variable,), summary, rule, **more)


def verdicts(workspace, flight_id):
    return [finding.verdict for finding in get_analysis(workspace, flight_id).findings]


def occurrences(workspace):
    with workspace.catalog.reading() as session:
        counted = select(AnnotationRow.start_s).filter_by(occurrence=True)
        return sorted(session.scalars(counted))
