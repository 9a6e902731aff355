"""The question that is put to the user about a table, with the best answers known."""

from difflib import get_close_matches

import numpy as np

from forewarn.engine.flight.variables import AIRCRAFT_VARIABLES, describe
from forewarn.engine.readers import units
from forewarn.engine.readers.cells import Column, Table
from forewarn.engine.readers.dialect import plain
from forewarn.engine.readers.mapping import (
    DATE,
    HOLDS_AT_0,
    HOLDS_AT_1,
    TIME,
    Choice,
    ColumnPreview,
    Preview,
)
from forewarn.engine.readers.plan import Plan

_SAMPLES = 6


def make_preview(source: str, table: Table, plan: Plan) -> Preview:
    choices = _choices(table, plan)
    columns = tuple(
        ColumnPreview(
            name=column.header,
            stated_unit=column.unit,
            samples=_samples(column),
            suggestion=choices.get(at),
            doubt=plan.doubts.get(at),
        )
        for at, column in enumerate(table.columns)
    )
    doubts = (f"'{table.columns[at].header}': {why}." for at, why in plan.doubts.items())
    return Preview(source=source, questions=(*plan.questions, *doubts), columns=columns)


def _choices(table: Table, plan: Plan) -> dict[int, Choice]:
    choices = {}
    timing = plan.timing
    if timing.time is not None:
        choices[timing.time] = Choice(variable=TIME, unit=units.usual(timing.unit, "s") or "")
    elif (
        rising := next((at for at, c in enumerate(table.columns) if _rises(c)), None)
    ) is not None:
        choices[rising] = Choice(variable=TIME)
    if timing.date is not None:
        choices.setdefault(timing.date, Choice(variable=DATE, unit=timing.date_order))
    for name, assignment in plan.assignments.items():
        variable = describe(name)
        unit = units.usual(assignment.unit, variable.unit) or assignment.unit
        if variable.kind == "state":
            unit = HOLDS_AT_0 if assignment.sign < 0 else HOLDS_AT_1
        if unit or not variable.unit or assignment.columns[0] in plan.doubts:
            choices[assignment.columns[0]] = Choice(variable=name, unit=unit)
    labels = {plain(variable.label): name for name, variable in AIRCRAFT_VARIABLES.items()}
    for at, column in enumerate(table.columns):
        alike = (labels[label] for label in get_close_matches(plain(column.name), labels, 1, 0.8))
        guess = plan.guesses.get(at) or next(alike, None)
        if guess and at not in choices and all(c.variable != guess for c in choices.values()):
            stated = column.unit or column.name.replace("_", " ").partition(" ")[2]
            unit = units.usual(stated, describe(guess).unit) or ""
            if unit or at in plan.guesses:
                choices[at] = Choice(variable=guess, unit=unit)
    return choices


def _rises(column: Column) -> bool:
    return bool(np.mean(np.diff(column.values) > 0) > 0.95)


def _samples(column: Column) -> tuple[str, ...]:
    cells = column.cells.drop_null()
    rows = np.unique(np.linspace(0, len(cells) - 1, min(_SAMPLES, len(cells))).astype(np.int64))
    values = cells.take(rows).to_pylist()
    return tuple(v.strip()[:40] if column.is_text else f"{v:.13g}" for v in values)
