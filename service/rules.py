"""Each type's rule set: its class's defaults until someone edits it."""

from collections.abc import Mapping

from sqlalchemy.orm import Session

from forewarn.db.tables.flights import TypeRow
from forewarn.db.tables.risk import ThresholdChangeRow
from forewarn.engine.exceedances.editing import Place, edited, value_at
from forewarn.engine.exceedances.rules import RuleSet, default_rules
from forewarn.service.access import needs
from forewarn.service.choice import refresh_status, rules_of
from forewarn.service.merging import OvertakenError, own_changes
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
        _adopt(session, require(session, TypeRow, type_id, "aircraft type"), rules)


@needs("curate")
def edit_rules(
    workspace: Workspace,
    type_id: int,
    entries: Mapping[Place, str | bool],
    shown: RuleSet | None = None,
) -> bool:
    """Whether anything changed. With `shown`, only the entries that differ from it count."""
    with workspace.catalog.writing() as session:
        kind = require(session, TypeRow, type_id, "aircraft type")
        stored = rules_of(kind)
        shown = shown or stored
        if _outline(shown) != _outline(stored):  # an entry's place means another rule now
            raise OvertakenError("this type's list of rules")
        given, before, present = (
            {place: value_at(rules, place) for place in entries}
            for rules in (edited(shown, entries), shown, stored)
        )
        own = own_changes(given, before, present, "a figure that you edited")
        if (rules := edited(stored, {place: entries[place] for place in own})) == stored:
            return False
        _adopt(
            session, kind, None if rules == default_rules(kind.aircraft_class, kind.name) else rules
        )
        return True


def _outline(rules: RuleSet) -> list[str]:
    return [rules.aircraft_class, *(rule.id for rule in rules.rules)]


def _adopt(session: Session, kind: TypeRow, rules: RuleSet | None) -> None:
    before = rules_of(kind)
    kind.rules = rules.model_dump(mode="json") if rules else None
    if rules_of(kind) != before:
        session.add(ThresholdChangeRow(type_id=kind.id))
    refresh_status(session, kind.id)
