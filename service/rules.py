"""Each type's rule set: its class's defaults until someone edits it."""

from forewarn.db.tables.flights import TypeRow
from forewarn.db.tables.risk import ThresholdChangeRow
from forewarn.engine.exceedances.rules import RuleSet
from forewarn.service.access import needs
from forewarn.service.choice import refresh_status, rules_of
from forewarn.service.views import require
from forewarn.service.workspace import Workspace


@needs("flights")
def get_rules(workspace: Workspace, type_id: int) -> RuleSet:
    with workspace.catalog.reading() as session:
        return rules_of(require(session, TypeRow, type_id, "aircraft type"))


@needs("curate")
def save_rules(workspace: Workspace, type_id: int, rules: RuleSet | None) -> None:
    """None goes back to the defaults. If the rules change, the type's analyses are out of date."""
    with workspace.catalog.writing() as session:
        kind = require(session, TypeRow, type_id, "aircraft type")
        before = rules_of(kind)
        kind.rules = rules.model_dump(mode="json") if rules else None
        if rules_of(kind) != before:
            session.add(ThresholdChangeRow(type_id=type_id))
        refresh_status(session, type_id)
