"""Decides which column of a table is which variable, by its dialect or by a user's profile."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.flight.recording import Note
from forewarn.engine.flight.variables import describe, lookup
from forewarn.engine.readers import units
from forewarn.engine.readers.assignment import Assignment
from forewarn.engine.readers.cells import Column, Table
from forewarn.engine.readers.dialect import compile_name, plain
from forewarn.engine.readers.mapping import DATE, HOLDS_AT_0, TIME, Profile
from forewarn.engine.readers.names import Match, match_columns
from forewarn.engine.readers.origin import Origin
from forewarn.engine.readers.states import state_values
from forewarn.engine.readers.timing import Timing, find_timing

# Without these there is no analysis, so a doubt about one stops the import.
ESSENTIAL = (
    "altitude",
    "airspeed",
    "ground_speed",
    "vertical_speed",
    "pitch",
    "roll",
    "accel_vert",
)
_SHOW_MOTION = {"airspeed", "ground_speed", "true_airspeed", "latitude"}


@dataclass(eq=False)
class Plan:
    timing: Timing
    assignments: dict[str, Assignment]
    settled: bool = False  # by a profile, so that nothing is left to check
    notes: list[Note] = field(default_factory=list)
    unchecked: set[str] = field(default_factory=set)  # variables whose unit nothing has shown
    doubts: dict[int, str] = field(default_factory=dict)  # by column
    guesses: dict[int, str] = field(default_factory=dict)  # variables, for columns that have none
    questions: list[str] = field(default_factory=list)  # about the whole table


def numbers(column: Column, variable: str) -> Floats:
    if describe(variable).kind == "state":
        return state_values(column, variable)
    return (
        np.full(len(column.cells), np.nan)
        if column.is_text and column.decoded.labels
        else column.values
    )


def plan_by_dialect(origin: Origin) -> Plan:
    table = origin.table
    plan = Plan(find_timing(origin), {})
    taken: set[int] = set()
    for variable, matches in match_columns(origin.dialect, table.names).items():
        if not lookup(variable):
            continue
        found = [a for match in matches if (a := _usable(table, variable, match, taken))]
        if assignment := next(filter(_converts, found), None):
            plan.assignments[variable] = assignment
            taken.update(assignment.columns)
        elif found and variable in ESSENTIAL:
            plan.doubts[found[0].columns[0]] = f"'{found[0].unit}' is no unit of {variable}"
            plan.guesses[found[0].columns[0]] = variable
        elif found:
            header = table.columns[found[0].columns[0]].header
            text = f"Kept but not analysed, since its unit is not known: '{header}'."
            plan.notes.append(Note("assumed", text))
    _ask_about_the_rest(origin, plan, taken)
    return plan


def _usable(table: Table, variable: str, match: Match, taken: set[int]) -> Assignment | None:
    columns = tuple(
        at
        for at in match.columns
        if at not in taken
        and not (column := table.columns[at]).is_empty
        and not (column.is_text and np.isnan(numbers(column, variable)).all())
    )
    if not columns:
        return None
    first = table.columns[columns[0]]
    # A switch, a Mach number or a ratio has no unit, whatever its heading says.
    stated = (first.unit or first.decoded.unit) if describe(variable).unit else ""
    assignment = Assignment.of(variable, replace(match, columns=columns), stated)
    return (
        replace(assignment, sign=1)
        if first.decoded.labels and _names_its_state(first)
        else assignment
    )


def _names_its_state(column: Column) -> bool:
    return any(plain(label) in ("air", "ground") for label in column.decoded.labels.values())


def _converts(assignment: Assignment) -> bool:
    target = describe(assignment.variable).unit
    return not assignment.unit or units.conversion(assignment.unit, target) is not None


def _ask_about_the_rest(origin: Origin, plan: Plan, taken: set[int]) -> None:
    timing = plan.timing
    if timing.time is None and not timing.rate_hz:
        plan.questions.append("No column is known to hold the time.")
    if "unclear" not in origin.dialect.settings:
        return
    matched = match_columns(origin.dialect, origin.table.names).values()
    known = {at for matches in matched for match in matches for at in match.columns}
    rest = {
        at: column
        for at, column in enumerate(origin.table.columns)
        if at not in known and at != timing.time and not column.is_empty
    }
    unclear: Mapping[str, str] = origin.dialect.settings["unclear"]
    for variable, names in unclear.items():
        fits = chain(
            (at for at, column in rest.items() if _first_word_is(names, column.name)),
            (at for at, column in rest.items() if _is_named_after(origin, variable, column.name)),
        )
        if variable not in plan.assignments and (at := next(fits, None)) is not None:
            plan.doubts[at] = f"it could be {describe(variable).label.lower()}, or something else"
            plan.guesses[at] = variable
    if not plan.assignments:
        plan.questions.append("No column has a name that Forewarn knows.")
    elif _SHOW_MOTION.isdisjoint(plan.assignments) and len(rest) > len(plan.assignments):
        plan.questions.append("No column is known to hold a speed or a position.")


def _first_word_is(names: str, name: str) -> bool:
    first, _, rest = name.replace("_", " ").partition(" ")
    return bool(compile_name(names).fullmatch(plain(first))) and (not rest or units.is_unit(rest))


def _is_named_after(origin: Origin, variable: str, name: str) -> bool:
    """As `Altitude above sea level` is, which no rule knows as a whole."""
    first = re.split(r"[\W_]", name)[0]
    return variable in match_columns(origin.dialect, (first,))


def plan_by_profile(origin: Origin, profile: Profile) -> Plan:
    places = {plain(column.header): at for at, column in enumerate(origin.table.columns)}
    exact = {column.header: at for at, column in enumerate(origin.table.columns)}
    plan = Plan(Timing(rate_hz=profile.rate_hz), {}, settled=True)
    for header, choice in profile.columns.items():
        at = exact.get(header, places[plain(header)])
        if choice.variable == TIME:
            plan.timing = replace(plan.timing, time=at, unit=choice.unit)
        elif choice.variable == DATE:
            plan.timing = replace(plan.timing, date=at, date_order=choice.unit)
        elif not origin.table.columns[at].is_empty:
            sign = -1 if choice.unit == HOLDS_AT_0 else 1
            plan.assignments[choice.variable] = Assignment(
                choice.variable, (at,), choice.unit, sign=sign
            )
    plan.notes.append(Note("assumed", f"Columns and units follow the profile '{profile.name}'."))
    return plan
