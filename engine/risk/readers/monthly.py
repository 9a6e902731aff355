"""A table with a row a month: the categories' counts and the index, the exposure, or all."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date

from forewarn.engine.risk.index import EXPOSURES
from forewarn.engine.risk.matrix import CATEGORIES
from forewarn.engine.risk.months import month_name, month_of, span_name
from forewarn.engine.risk.readers.contents import Contents, MonthRecord
from forewarn.engine.risk.readers.days import row_dates
from forewarn.engine.risk.readers.exposure import restated
from forewarn.engine.risk.readers.mapping import Answers
from forewarn.engine.risk.readers.tables import Table
from forewarn.engine.risk.readers.unfilled import unfilled_runs
from forewarn.engine.risk.readers.values import DASHES, is_blank, mark_shown_by, read_numbers

_FIGURES = (*CATEGORIES, "count", "index", *EXPOSURES)
_FRACTIONAL = ("index", "hours")


def read_monthly(
    table: Table, columns: Mapping[str, str], answers: Answers, latest: date, contents: Contents
) -> None:
    texts = {name: table.column(columns[name]) for name in _FIGURES if name in columns}
    counts = (text for name, cells in texts.items() if name not in _FRACTIONAL for text in cells)
    mark = mark_shown_by(counts) or table.decimal_mark
    numbers = {
        name: read_numbers(columns[name], cells, name not in _FRACTIONAL, mark)
        for name, cells in texts.items()
    }
    only_exposure = texts.keys() <= {*EXPOSURES}
    # Among a category's counts, an empty cell or a dash is zero, but "n/a" is not.
    tallied = {name for name in CATEGORIES if any(numbers.get(name, ()))}
    records: dict[str, MonthRecord] = {}
    tallies: dict[str, list[str]] = {}
    days = row_dates(table, columns, answers, contents)
    left_out = restated(table, days) if only_exposure else {}
    for at, (row, day) in enumerate(zip(table.rows, days, strict=True)):
        given = {
            name: numbers[name][at]
            for name, cells in texts.items()
            if not is_blank(cells[at]) or (name in tallied and cells[at] not in DASHES)
        }
        values = {name: value for name, value in given.items() if value is not None}
        counted = bool(values.keys() - {*EXPOSURES})
        if any(row[1][len(table.headers) :]):
            reason = "it has more cells than there are columns"
        elif isinstance(day, str):
            reason = day
        elif row[0] in left_out:
            reason = left_out[row[0]]
        elif bad := next((name for name in given if name not in values), None):
            reason = f"“{texts[bad][at][:40]}” under “{columns[bad]}” is no number of zero or more"
        elif not values:
            reason = "it has no figures, so its month is missing"
        elif counted and day > latest:
            reason = "its month is in the future"
        elif counted and "index" in texts and "index" not in values:
            reason = "it has no index"
        elif (month := month_of(day)) in records and not only_exposure:
            reason = f"{month_name(month)} is in the table already"
        else:
            records[month] = _record(month, values, records.get(month))
            tallies[month] = [texts[name][at] for name in tallied]
            continue
        contents.unread.append(table.unread(row, reason))
    if not only_exposure and "index" not in texts:
        contents.notes.append(
            f"{table.name} has no index or severities, so each event weighs as an incident."
        )
    in_order = [records[month] for month in sorted(records)]
    filled = _without(unfilled_runs(in_order, tallies), in_order, contents)
    contents.months += _with_last_judged(filled, latest, contents)


def _record(month: str, values: dict[str, float], earlier: MonthRecord | None) -> MonthRecord:
    """Exposure may come in several rows a month, as for each aircraft or day."""
    for name in EXPOSURES:
        if earlier and (before := getattr(earlier, name)) is not None:
            values[name] = values.get(name, 0) + before
    record = MonthRecord(month, flights=values.get("flights"), hours=values.get("hours"))
    if values.keys() <= {*EXPOSURES}:
        return record
    totals = [values.get(name, 0.0) for name in CATEGORIES]
    totals[-1] += max(values.get("count", 0) - sum(totals), 0)
    return replace(record, status="complete", totals=totals, stated_index=values.get("index"))


def _without(
    unfilled: list[list[str]], records: list[MonthRecord], contents: Contents
) -> list[MonthRecord]:
    """Their exposure stays, unless that is a formula's zero too."""
    contents.notes += [
        f"The table has only zeros or empty cells for {span_name(run[0], run[-1])}, unlike its "
        "other rows. That is taken as not filled in, and so as missing: mark it as complete if it "
        "was quiet."
        for run in unfilled
    ]
    months = {month for run in unfilled for month in run}
    return [
        MonthRecord(one.month, flights=one.flights or None, hours=one.hours or None)
        if one.month in months
        else one
        for one in records
        if one.month not in months or one.flights or one.hours
    ]


def _with_last_judged(
    records: list[MonthRecord], latest: date, contents: Contents
) -> list[MonthRecord]:
    """A last month is unfinished if it is still running, or is far below every month of a year."""
    counted = [record for record in records if record.totals]
    if not counted:
        return records
    *before, last = (sum(record.totals or ()) for record in counted[-13:])
    fewest = min(before, default=0)
    short = len(before) >= 6 and last < min(fewest / 2, fewest - 3 * fewest**0.5)
    if not short and counted[-1].month < month_of(latest):
        return records
    why = (
        f"it has {last:g} events, against at least {fewest:g} before" if short else "it is not over"
    )
    contents.notes.append(f"{month_name(counted[-1].month)} is taken as unfinished: {why}.")
    return [replace(one, status="unfinished") if one is counted[-1] else one for one in records]
