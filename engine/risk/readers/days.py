"""The date of each row, from one column or from several."""

from collections.abc import Mapping
from datetime import date

from forewarn.engine.risk.readers.contents import Contents
from forewarn.engine.risk.readers.dates import AmbiguousDatesError, read_dates
from forewarn.engine.risk.readers.mapping import Answers, ask, is_monthly
from forewarn.engine.risk.readers.tables import Table


def row_dates(
    table: Table, columns: Mapping[str, str], answers: Answers, contents: Contents
) -> list[date | str]:
    """For a row without one, why."""
    parts = [name for name in ("year", "month", "day") if name in columns]
    if "date" in columns:
        parts = ["date"]
    elif "year" not in parts:
        parts = parts[-1:]
    cells = [table.column(columns[name]) for name in parts]
    if len(cells) > 1:  # a table often gives the year only beside its first month
        year = ""
        cells[0] = [year := text or year for text in cells[0]]
    texts = [" ".join(some) for some in zip(*cells, strict=True)]
    try:
        monthly = is_monthly(columns) or parts == ["month"]
        dates, order = read_dates(texts, answers.date_order, monthly)
    except AmbiguousDatesError as error:
        raise ask(table, answers, {parts[-1]: str(error)}) from error
    if order:
        contents.notes.append(f"The dates in {table.name} were read with the {order}.")
    return [
        dates[text] or (f"“{text[:40]}” is not a date" if text.strip() else "it has no date")
        for text in texts
    ]
