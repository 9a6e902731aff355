"""Which fuel a table gives by volume. Jet fuel weighs 12% more than avgas."""

import re
from collections.abc import Callable
from dataclasses import replace

from forewarn.engine.arrays import Floats
from forewarn.engine.flight.recording import Note
from forewarn.engine.flight.type_names import class_named, is_diesel
from forewarn.engine.flight.variables import describe
from forewarn.engine.readers import physics, units
from forewarn.engine.readers.names import match_columns
from forewarn.engine.readers.origin import Origin
from forewarn.engine.readers.plan import Plan

_VOLUMES = ("gal", "L", "gal/h", "L/h")
_OF_TURBINES = {"n1", "n2", "epr", "torque"}
_TURBINE_TEMPERATURE = re.compile("itt|tgt|turbine", re.IGNORECASE)
_BEYOND_PISTONS = {"airspeed": 250, "altitude": 30_000, "fuel_flow_1": 400}
_AVGAS = "Fuel is taken to weigh 6 lb a US gallon, as avgas does."
_UNKNOWN = (
    "Nothing in the file shows which fuel it gives by volume, so it is weighed as avgas, 6 lb a US "
    "gallon. Jet fuel weighs 12% more. To settle it, write the unit as '{0} jet' or '{0} avgas'."
)


def weigh_fuel(origin: Origin, plan: Plan, recorded: Callable[[str], Floats]) -> None:
    """`recorded` gives a variable's numbers as the file has them."""
    volumes = {
        name: unit
        for name, assignment in plan.assignments.items()
        if name.startswith("fuel")
        and (unit := units.usual(assignment.unit, describe(name).unit)) in _VOLUMES
    }
    if not volumes:
        return
    fuel = _by_type_or_engine(origin, plan) or _by_performance(plan, recorded)
    if fuel == "jet":
        for name, unit in volumes.items():
            plan.assignments[name] = replace(plan.assignments[name], unit=f"{unit} jet")
        text = "Fuel is taken to weigh 6.7 lb a US gallon, as the jet fuel of such engines does."
        plan.notes.append(Note("assumed", text))
    elif fuel == "avgas":
        plan.notes.append(Note("assumed", _AVGAS))
    else:
        name, unit = next(iter(volumes.items()))
        plan.notes.append(Note("doubtful", _UNKNOWN.format(unit), name))


def _by_type_or_engine(origin: Origin, plan: Plan) -> str | None:
    """A column tells of the engine even where its unit is of no use, as torque in ft-lb."""
    columns = origin.table.columns
    named = match_columns(origin.dialect, origin.table.names)
    places = {name: matches[0].columns[0] for name, matches in named.items()}
    places |= {name: assignment.columns[0] for name, assignment in plan.assignments.items()}
    present = [(describe(name).stem, columns[at]) for name, at in places.items()]
    # Some logs have the columns of every kind of engine, blank or 0 where they do not apply.
    headers = {stem: column.header for stem, column in present if (column.values > 0).any()}
    if is_diesel(origin.type):
        return "jet"
    if headers.keys() & {"cht", "manifold_pressure"}:
        return "avgas"
    if headers.keys() & _OF_TURBINES or _TURBINE_TEMPERATURE.search(headers.get("egt", "")):
        return "jet"
    if class_named(origin.type):
        return "jet"
    # A diesel's pilot has no mixture to lean, and so no exhaust temperature to watch.
    if {"egt", "rpm"} <= headers.keys():
        return "avgas"
    # A live log may begin before the engines are started.
    at_rest = {stem for stem, column in present if (column.values == 0).any()}
    return "jet" if at_rest & _OF_TURBINES and "rpm" not in headers.keys() | at_rest else None


def _by_performance(plan: Plan, recorded: Callable[[str], Floats]) -> str | None:
    beyond = (
        physics.reach(plan.assignments[name].convert(recorded(name))) > most
        for name, most in _BEYOND_PISTONS.items()
        if name in plan.assignments
    )
    return "jet" if any(beyond) else None
