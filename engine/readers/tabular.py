"""From a table of any format to a recording."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.recording import Note, Recording
from forewarn.engine.flight.variables import describe
from forewarn.engine.readers import limits, physics, units
from forewarn.engine.readers.assignment import Assignment, held
from forewarn.engine.readers.cells import Table
from forewarn.engine.readers.clock import Pace, Timeline, find_pace, make_timeline, true_order
from forewarn.engine.readers.continuity import WITNESSES
from forewarn.engine.readers.fuel import weigh_fuel
from forewarn.engine.readers.inquiry import Inquiry
from forewarn.engine.readers.mapping import NeedsMapping, Profile
from forewarn.engine.readers.origin import Origin
from forewarn.engine.readers.plan import ESSENTIAL, Plan, numbers, plan_by_dialect, plan_by_profile
from forewarn.engine.readers.preview import make_preview
from forewarn.engine.readers.recognition import recognise
from forewarn.engine.readers.signals import Signals
from forewarn.engine.readers.timing import Clocks, find_start, read_clocks
from forewarn.engine.readers.wording import listing

# In degrees, and in feet or metres. No routine flight comes near them.
_MOST_A_SECOND = {"latitude": 0.007, "longitude": 0.02, "altitude": 150, "altitude_gps": 150}


@dataclass(frozen=True, eq=False)
class Interpreted:
    plan: Plan
    clocks: Clocks
    pace: Pace
    timeline: Timeline
    signals: Signals


def read_table(
    name: str, table: Table, variables: Collection[str] | None, profiles: Sequence[Profile]
) -> Recording:
    if table.rows < 2:
        raise ForewarnError("it has fewer than two rows of data")
    found = interpret(name, recognise(name, table), profiles)
    limits.check_duration(found.timeline.time_s[-1])
    return make_recording(name, found, variables)


def make_recording(name: str, found: Interpreted, variables: Collection[str] | None) -> Recording:
    origin = found.signals.origin
    started, date_notes = find_start(found.clocks, found.timeline)
    notes = [*origin.table.notes, *found.timeline.notes, *date_notes, *found.plan.notes]
    if variables is None:
        notes += found.signals.notes(found.plan)
    has_own_clock = found.plan.timing.time is not None and not found.clocks.stamps.dated
    return Recording(
        name,
        origin.dialect.name,
        found.signals.channels(found.plan, variables),
        tuple(notes),
        aircraft=origin.aircraft and origin.aircraft.upper(),
        type=origin.type,
        started=started,
        date_doubtful=bool(date_notes),
        recorder_start_s=found.timeline.origin_s if has_own_clock else None,
        simulated=origin.simulated,
    )


def interpret(name: str, origin: Origin, profiles: Sequence[Profile]) -> Interpreted:
    """Works out a table's time, variables and units, or raises `NeedsMapping`."""
    headers = [column.header for column in origin.table.columns]
    stated = [column.unit for column in origin.table.columns]
    profile = next((profile for profile in profiles if profile.fits(headers, stated)), None)
    plan = plan_by_profile(origin, profile) if profile else plan_by_dialect(origin)
    if plan.timing.time is not None or plan.timing.rate_hz:
        clocks = read_clocks(origin.table, plan.timing)
        guessed = not (plan.settled or plan.timing.unit) and clocks.stamps.unit == "s"
        if _check_clock(origin, plan, clocks):
            if (order := true_order(clocks.stamps.seconds)) is not None:
                origin = replace(origin, table=origin.table.sorted(order))
                clocks = read_clocks(origin.table, plan.timing)
            found = place(origin, plan, clocks, find_pace(clocks.stamps.seconds))
            recorded = _each_second(found.signals, plan.assignments)
            if guessed and not clocks.stamps.dated and found.pace.row_s < 0.5:
                _check_pace(plan, recorded)
            _settle_units(origin, plan, recorded)
            if plan.settled or not (plan.doubts or plan.questions):
                return found
    raise NeedsMapping(make_preview(name, origin.table, plan))


def place(origin: Origin, plan: Plan, clocks: Clocks, pace: Pace) -> Interpreted:
    """Gives every row its elapsed time."""

    @cache
    def state() -> dict[str, Floats]:
        witnesses = (a for name, a in plan.assignments.items() if name in WITNESSES)
        columns = origin.table.columns
        return {
            a.variable: a.convert(numbers(columns[a.columns[0]], a.variable)) for a in witnesses
        }

    calendar = clocks.calendar.seconds if clocks.calendar else None
    timeline = make_timeline(clocks.stamps, pace, state, calendar)
    signals = Signals(origin, timeline.time_s, float(f"{1 / pace.row_s:.3g}"))
    return Interpreted(plan, clocks, pace, timeline, signals)


def _check_clock(origin: Origin, plan: Plan, clocks: Clocks) -> bool:
    at, stamps = plan.timing.time, clocks.stamps
    if at is None:
        text = (
            f"The file has no time, so its rows are taken to come {plan.timing.rate_hz:g} a second."
        )
        plan.notes.append(Note("assumed", text))
        return True
    column = origin.table.columns[at]
    known = stamps.seconds[~np.isnan(stamps.seconds)]
    if not known.size or known.min() == known.max():
        if plan.settled:
            raise ForewarnError(f"its column '{column.header}' holds no times that advance")
        plan.doubts[at] = "it holds no times that advance"
    elif stamps.unit is None:
        plan.doubts[at] = "it states no unit, and could be seconds or milliseconds"
    elif stamps.unit and not stamps.dated and not units.usual(plan.timing.unit, "s"):
        plan.timing = replace(plan.timing, unit=stamps.unit)
        text = f"'{column.header}' is taken to be in {stamps.unit}, by the size of its steps."
        plan.notes.append(Note("assumed", text))
    return plan.settled or at not in plan.doubts


def _check_pace(plan: Plan, recorded: Callable[[str], Floats]) -> None:
    """Minutes that are taken for seconds make every movement sixty times too fast."""
    too_fast = (
        physics.is_faster_than(recorded(name), most)
        for name, most in _MOST_A_SECOND.items()
        if name in plan.assignments
    )
    if plan.timing.time is not None and any(too_fast):
        plan.doubts[plan.timing.time] = "it states no unit, and in seconds no aircraft is so fast"
        plan.timing = replace(plan.timing, unit="min")


def units_shown(signals: Signals) -> dict[str, str]:
    """The units that these rows state or bear out."""
    assignments = plan_by_dialect(signals.origin).assignments
    inquiry = Inquiry(assignments, _each_second(signals, assignments))
    inquiry.run(check_stated=False)
    unsure = inquiry.unchecked.union(inquiry.doubts)
    return {name: a.unit for name, a in inquiry.assignments.items() if name not in unsure}


def _each_second(signals: Signals, assignments: dict[str, Assignment]) -> Callable[[str], Floats]:
    grid_s = np.arange(0.0, min(signals.time_s[-1], limits.MAX_DURATION_S) + 1)

    @cache
    def recorded(name: str) -> Floats:
        channel = signals.recorded(assignments[name])
        return held(channel, grid_s, channel.max_step_s)

    return recorded


def _settle_units(origin: Origin, plan: Plan, recorded: Callable[[str], Floats]) -> None:
    inquiry = Inquiry(plan.assignments, recorded)
    if plan.settled:
        inquiry.check_gravity()
    else:
        inquiry.run(check_stated=origin.dialect.settings.get("checked", False))
    plan.notes += inquiry.notes
    if not plan.settled and (remark := origin.dialect.settings.get("assumption")):
        plan.notes.append(Note("assumed", remark))
    plan.assignments, plan.unchecked = inquiry.assignments, inquiry.unchecked
    for name, why in inquiry.doubts.items():
        if name in ESSENTIAL:
            plan.doubts[plan.assignments[name].columns[0]] = why
        else:
            plan.assignments[name] = replace(plan.assignments[name], unit="")
    if plan.doubts or plan.questions:
        return
    if unknown := [a for a in plan.assignments.values() if _lacks_unit(a)]:
        headers = [origin.table.columns[a.columns[0]].header for a in unknown]
        text = f"Kept but not analysed, for lack of a unit: {listing(headers)}."
        plan.notes.append(Note("assumed", text))
        plan.assignments = {n: a for n, a in plan.assignments.items() if a not in unknown}
    weigh_fuel(origin, plan, recorded)


def _lacks_unit(assignment: Assignment) -> bool:
    return not assignment.unit and bool(describe(assignment.variable).unit)
