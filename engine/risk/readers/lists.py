"""A list of occurrences: a row for each, with its date, category and severity."""

import re
from collections import Counter
from collections.abc import Mapping
from datetime import date
from typing import Any, Final

from forewarn.engine.errors import ForewarnError
from forewarn.engine.readers.wording import count, listing
from forewarn.engine.risk.matrix import LIKELIHOOD_LABELS
from forewarn.engine.risk.readers.contents import MAX_DESCRIPTION, Contents, Occurrence
from forewarn.engine.risk.readers.days import row_dates
from forewarn.engine.risk.readers.mapping import MEANINGS, Answers, ask
from forewarn.engine.risk.readers.tables import MAX_ROWS, Table
from forewarn.engine.risk.readers.values import is_blank, read_numbers
from forewarn.engine.risk.readers.wordings import folded, meaning_of

MAX_REFERENCE: Final = 200
_HABIT: Final = 3  # a wording in this many rows is the register's own, and no slip
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+")
_LIKELIHOODS: Final = {
    folded(text): level
    for level, label in LIKELIHOOD_LABELS.items()
    for text in (str(level), label)
}


def read_list(
    table: Table, columns: Mapping[str, str], answers: Answers, latest: date, contents: Contents
) -> None:
    def cells(target: str) -> list[str]:
        texts = table.column(columns[target]) if target in columns else [""] * len(table.rows)
        return ["" if is_blank(text) else text for text in texts]

    meanings = _meanings(table, answers, {target: cells(target) for target in MEANINGS})
    days = row_dates(table, columns, answers, contents)
    counts = read_numbers("", cells("count"), True) if "count" in columns else [1.0] * len(days)
    if sum(filter(None, counts)) > MAX_ROWS:
        raise ForewarnError(f"it counts more than a register's limit of {MAX_ROWS:,} events")
    ids = cells("id")
    if shared := _placeholders(ids, days):
        contents.notes.append(
            f"In {table.name}, these stand for several events and so are no ids: {listing(shared)}."
        )
    no_ids = set(shared)
    references = ["" if text in no_ids else text for text in ids]
    texts = references, *map(cells, ("category", "severity", "description", "likelihood"))
    events: list[Occurrence] = []
    seen: dict[tuple[str, date], int] = {}
    uncategorised = []
    for row, day, times, reference, category, severity, description, likelihood in zip(
        table.rows, days, counts, *texts, strict=True
    ):
        if any(row[1][len(table.headers) :]):
            reason = "it has more cells than there are columns"
        elif isinstance(day, str):
            reason = day
        elif day > latest:
            reason = f"its date, {day}, is in the future"
        elif not meanings["severity"][severity]:
            reason = f"“{severity[:40]}” is no known severity" if severity else "it has no severity"
        elif times is None or times % 1:
            reason = "its number of events is no whole number"
        elif reference and seen.setdefault((reference, day), row[0]) != row[0]:
            reason = f"it has the id and date of line {seen[reference, day]}, which was counted"
        else:
            event = Occurrence(
                day,
                meanings["category"][category],
                meanings["severity"][severity],
                _reference(reference) if reference and times == 1 else None,
                description[:MAX_DESCRIPTION],
                _LIKELIHOODS.get(folded(likelihood)),
            )
            events += [event] * int(times)
            if event.category is None:
                uncategorised.append(f"line {row[0]} ({category[:40] or 'empty'})")
            continue
        contents.unread.append(table.unread(row, reason))
    contents.lists.append(events)
    if "category" not in columns:
        contents.notes.append(f"{table.name} gives no categories, so its events count as “other”.")
    elif uncategorised:
        contents.notes.append(
            f"In {table.name}, {count(len(uncategorised), 'row')} with no known category went to "
            f"“other”: {listing(uncategorised)}."
        )


def _placeholders(references: list[str], days: list[date | str]) -> list[str]:
    """Such as TBD, or a number that a spreadsheet has rounded. Ids may start anew each year."""
    uses = Counter(filter(None, references))
    dated = {
        (text, day) for text, day in zip(references, days, strict=True) if isinstance(day, date)
    }
    days_a_year = Counter((text, day.year) for text, day in dated)
    frequent = {text for (text, _), number in days_a_year.items() if number >= _HABIT}
    return [
        text
        for text, rows in uses.items()
        if text in frequent
        or _ROUNDED.fullmatch(text)
        or (rows > 1 and not re.search("[1-9]", text))
    ]


def _reference(text: str) -> str:
    """A spreadsheet drops a number's leading zeros, and a data frame adds decimals to it."""
    number = re.fullmatch(r"0*([1-9]\d*|0)(?:\.00?)?", text := text[:MAX_REFERENCE])
    return number[1] if number else text


def _meanings(
    table: Table, answers: Answers, cells: Mapping[str, list[str]]
) -> dict[str, dict[str, Any]]:
    """By target, then by cell. Asks, rather than leave out or mislabel a whole kind of event."""
    meanings, doubts = {}, {}
    for target, texts in cells.items():
        given = {
            folded(text) or text: one for text, one in answers.wordings.get(target, {}).items()
        }
        tally = Counter(texts)
        meanings[target] = {
            text: given.get(folded(text) or text) or meaning_of(target, text) for text in tally
        }
        unknown: Counter[str] = Counter()
        for text, rows in tally.most_common():
            if text and not meanings[target][text]:
                unknown[text[:40]] += rows
        if unknown and (max(unknown.values()) >= _HABIT or unknown.total() > len(texts) / 2):
            doubts[target] = f"it is not known which {target} is meant by {listing(list(unknown))}"
    if doubts:
        raise ask(table, answers, doubts)
    return meanings
