"""Exposure is summed by month, so a row that restates others must be left out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby

from forewarn.engine.risk.months import month_of
from forewarn.engine.risk.readers.tables import Row, Table
from forewarn.engine.risk.readers.wordings import folded, vocabulary


def restated(table: Table, days: Sequence[date | str]) -> dict[int, str]:
    """Why, by line."""
    dated = [
        (month_of(day), row)
        for day, row in zip(days, table.rows, strict=True)
        if isinstance(day, date)
    ]
    runs: dict[str, list[list[Row]]] = defaultdict(list)
    for month, run in groupby(dated, lambda one: one[0]):
        runs[month].append([row for _, row in run])
    # Like rows may be like flights, but not where most months have one row.
    row_a_month = sum(sum(map(len, own)) == 1 for own in runs.values()) > len(runs) / 2
    reasons: dict[int, str] = {}
    for own in runs.values():
        rows = [row for run in own for row in run]
        sums = {row[0]: _sums_in(row) for row in rows}
        finest = min(sums.values())
        reasons |= {line: "it is a total of other rows" for line in sums if sums[line] > finest}
        reasons |= _repeats([[row] for row in rows] if row_a_month else own)
    return reasons


def _sums_in(row: Row) -> int:
    return sum(folded(cell) in vocabulary("sums") for cell in row[1])


def _repeats(runs: Sequence[Sequence[Row]]) -> Iterator[tuple[int, str]]:
    """A month's rows that all come again, as when a table is pasted in twice."""
    first, *later = runs
    cells = [row[1] for row in first]
    if all([row[1] for row in run] == cells for run in later):
        for run in later:
            for (line, _), (earlier, _) in zip(run, first, strict=True):
                yield line, f"it repeats line {earlier}, which was counted"
