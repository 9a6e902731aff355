"""Spin prediction at any moment of a catalogued flight, and at a group's stalls and upsets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from sqlalchemy import or_, select

from forewarn.db.tables.analyses import FindingRow
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.errors import ForewarnError
from forewarn.engine.exceedances.reference import Reference
from forewarn.engine.spin.forecast import DEFAULT_FLOOR_FT, NotStalledError
from forewarn.engine.spin.from_flight import FlightMotion
from forewarn.engine.spin.scaling import NOT_A_TRANSPORT, Scale
from forewarn.engine.spin.trace import INPUTS
from forewarn.service.access import needs
from forewarn.service.aliases import anonymous
from forewarn.service.findings import StoredFinding, get_analysis
from forewarn.service.fleet import FlightSummary, get_summary
from forewarn.service.flights import KNOWN, load_flight, sample_keys
from forewarn.service.groups import Group
from forewarn.service.memo import until_changed
from forewarn.service.rules import edit_rules, get_rules
from forewarn.service.spin.answers import Answer, Forecaster
from forewarn.service.spin.models import open_model
from forewarn.service.spin.wording import STAGES, Figure, figures
from forewarn.service.verdicts import DISMISSED
from forewarn.service.workspace import Workspace

_KINDS = ("stall", "upset")
_OTHER_CLASSES = {"light": "a light aircraft", "uav": "an unmanned aircraft"}


@dataclass(frozen=True)
class FlightCase:
    flight: FlightSummary
    motion: FlightMotion
    events: tuple[StoredFinding, ...]  # its stalls and upsets, but for those that were dismissed

    def ask(self, forecaster: Forecaster, at_s: float, *, what_if: bool = False) -> Answer:
        """A what-if wherever it is not stalled, and otherwise only if asked for."""
        motion, answer = self.motion, Answer()
        try:
            stalled = motion.stalled(at_s) or any(
                event.kind == "stall" and event.start_s <= at_s <= max(event.end_s, event.raised_s)
                for event in self.events
            )
            known = motion.read(at_s, ("altitude_ft", "eas_kt"))
            ground = motion.ground(at_s)
            altitude_ft, eas_kt = (value for value, _ in known.values())
            forecaster = replace(forecaster, stall_speed_kt=motion.stall_speed(at_s))
            answer = Answer(
                caveat=forecaster.caveat,
                stalled=stalled,
                ground=ground,
                inputs=dict(known),
            )
            if stalled and not what_if:
                inputs = motion.read(at_s, ("altitude_ft", *INPUTS))
                try:
                    answer = replace(answer, inputs=dict(inputs))
                    forecast = forecaster.forecast(motion.trace(at_s), at_s, ground.altitude_ft)
                    return replace(answer, forecast=forecast)
                except NotStalledError:
                    answer = replace(answer, stalled=False)
            answer = replace(answer, what_if=True, inputs=dict(known))
            forecast = forecaster.what_if(at_s, altitude_ft, eas_kt, ground.altitude_ft)
            return replace(answer, forecast=forecast)
        except ForewarnError as error:
            flying = answer.what_if and not answer.stalled
            lead = "The aircraft is not stalled here, and there is no what-if. " if flying else ""
            return replace(answer, refusal=f"{lead}{error}")


@dataclass(frozen=True)
class EventAnswer:
    flight: FlightSummary
    finding: StoredFinding
    answer: Answer  # at the moment when the finding could be raised


@dataclass(frozen=True)
class Statement:
    """An answer in words. Its `text` must stand beside the figures, or say why there are none."""

    figures: tuple[Figure, ...]
    text: str


@needs("flights")
def open_case(workspace: Workspace, flight_id: int) -> FlightCase:
    flight, analysis = get_summary(workspace, flight_id), get_analysis(workspace, flight_id)
    events = (
        finding
        for finding in (analysis.findings if analysis else ())
        if finding.kind in _KINDS and finding.verdict not in DISMISSED
    )
    reference = get_rules(workspace, flight.type_id).reference
    motion = _motion(workspace, flight_id, sample_keys(workspace, [flight_id]), reference)
    return FlightCase(flight, motion, tuple(events))


@needs("flights")
def forecaster_for(
    workspace: Workspace, type_id: int, model: str | None = None, wingspan_ft: float | None = None
) -> Forecaster:
    """Scaled to the type's wingspan unless one is given. Raises where there can be no figure."""
    opened = open_model(workspace, model)
    if not opened.card.simulated:
        return Forecaster(opened, model)
    rules = get_rules(workspace, type_id)
    if other := _OTHER_CLASSES.get(rules.aircraft_class):
        raise ForewarnError(f"This is {other}. {NOT_A_TRANSPORT}")
    if (wingspan_ft := rules.reference.wingspan if wingspan_ft is None else wingspan_ft) is None:
        raise ForewarnError(
            "The model is scaled by the wingspan, and this type’s is not known. Enter it first."
        )
    return Forecaster(opened, model, wingspan_ft)


@needs("curate")
def save_wingspan(workspace: Workspace, type_id: int, wingspan_ft: float) -> None:
    Scale.of(wingspan_ft)
    edit_rules(workspace, type_id, {("reference", "wingspan"): str(wingspan_ft)})


@needs("flights")
@until_changed
def list_events(workspace: Workspace, group: Group) -> tuple[tuple[int, int], ...]:
    """The flight and finding of each stall and upset that stands, the newest flights first."""
    query = (
        select(FindingRow.flight_id, FindingRow.id)
        .join(FlightRow)
        .where(*group.conditions, FindingRow.method == "default", FindingRow.kind.in_(_KINDS))
        .where(or_(FindingRow.verdict.is_(None), FindingRow.verdict.not_in(DISMISSED)))
        .order_by(FindingRow.flight_id.desc(), FindingRow.start_s, FindingRow.id)
    )
    with workspace.catalog.reading() as session:
        return tuple((flight_id, finding_id) for flight_id, finding_id in session.execute(query))


@needs("flights")
def ask_events(
    workspace: Workspace, events: Sequence[tuple[int, int]], forecaster: Forecaster
) -> list[EventAnswer]:
    """For some of `list_events`. Each flight has to be read, so ask for few at a time."""
    cases = (open_case(workspace, flight_id) for flight_id in dict(events))
    return [
        EventAnswer(case.flight, event, case.ask(forecaster, event.raised_s))
        for case in cases
        for event in case.events
        if (case.flight.id, event.id) in events
    ]


@needs("flights")
def state_finding(workspace: Workspace, flight_id: int, finding: StoredFinding) -> Statement | None:
    """For a report, from the shipped model. None unless the finding is a stall or an upset."""
    if finding.kind not in _KINDS:
        return None
    try:
        forecaster = forecaster_for(workspace, get_summary(workspace, flight_id).type_id)
        answer = open_case(workspace, flight_id).ask(forecaster, finding.raised_s)
    except ForewarnError as error:
        answer = Answer(refusal=anonymous(workspace, str(error), flight_id))
    if answer.forecast is None:
        return Statement((), f"No figure. {answer.refusal}")
    lead = "What-if" if answer.what_if else STAGES[answer.forecast.stage]
    return Statement(
        tuple(figures(answer.forecast, answer.floor_ft(DEFAULT_FLOOR_FT))),
        f"{lead}. {answer.premise} The floor is {DEFAULT_FLOOR_FT:,.0f} ft above the ground. "
        f"{answer.caveat}",
    )


@lru_cache(maxsize=4)
def _motion(
    workspace: Workspace, flight_id: int, _samples: object, reference: Reference
) -> FlightMotion:
    """A drag asks many times a second."""
    return FlightMotion(load_flight(workspace, flight_id, KNOWN), reference)
