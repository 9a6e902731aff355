"""What a register's columns and wordings mean: recognised, asked about, and saved."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Final, Literal, Self

from pydantic import BaseModel, ConfigDict

from forewarn.engine.errors import ForewarnError
from forewarn.engine.readers.mapping import DATE_ORDERS
from forewarn.engine.readers.wording import listing
from forewarn.engine.risk.index import EVENT_SEVERITIES, EXPOSURES
from forewarn.engine.risk.matrix import CATEGORIES
from forewarn.engine.risk.readers.tables import Table
from forewarn.engine.risk.readers.values import is_blank
from forewarn.engine.risk.readers.wordings import folded, target_of

TARGETS: Final[dict[str, str]] = {
    "date": "Date",
    "category": "Category",
    "severity": "Severity",
    "id": "Event's id",
    "description": "Description",
    "likelihood": "Likelihood, 1 to 5",
    "count": "Number of events",
    "year": "Year",
    "month": "Month",
    "day": "Day of the month",
    "index": "Monthly risk index",
    **{str(name): f"Monthly count: {name}" for name in CATEGORIES},
    "flights": "Flights flown",
    "hours": "Hours flown",
}
MEANINGS: Final[dict[str, Sequence[str]]] = {"category": CATEGORIES, "severity": EVENT_SEVERITIES}
MOST_WORDINGS: Final = 200
_SAMPLES: Final = 4


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Answers(_Value):
    """Whatever is left out is recognised as usual."""

    columns: dict[str, str] = {}  # one of `TARGETS` by header, or "" for a column to leave out
    wordings: dict[str, dict[str, str]] = {}  # by "category" or "severity", then by wording
    date_order: str | None = None

    def checked(self) -> Self:
        for target in self.columns.values():
            if target and target not in TARGETS:
                raise ForewarnError(
                    f'A column cannot hold "{target}". Choose from: {", ".join(TARGETS)}.'
                )
            if target and [*self.columns.values()].count(target) > 1:
                raise ForewarnError(f"More than one column is mapped to {target}.")
        for target, meanings in self.wordings.items():
            for meaning in set(meanings.values()).difference(MEANINGS.get(target, ())):
                raise ForewarnError(f'"{meaning}" is no {target}.')
        if self.date_order not in (None, *DATE_ORDERS):
            raise ForewarnError(f"The order of dates is one of: {', '.join(DATE_ORDERS)}.")
        return self

    def over(self, older: "Answers") -> "Answers":
        taken = set(self.columns.values())
        kept = {
            header: target for header, target in older.columns.items() if target not in taken - {""}
        }
        return Answers(
            columns=kept | self.columns,
            wordings={
                target: older.wordings.get(target, {}) | self.wordings.get(target, {})
                for target in MEANINGS
            },
            date_order=self.date_order or older.date_order,
        )


class QuestionedColumn(_Value):
    name: str
    samples: tuple[str, ...]
    target: str | None
    doubt: str | None
    values: dict[str, int]  # how often each occurs; empty where they are too many to map


class Question(_Value):
    source: str
    shape: str
    doubts: tuple[str, ...]
    columns: tuple[QuestionedColumn, ...]  # none where the doubt is about an earlier import
    answers: Answers  # those given so far
    answered: dict[str, Answers] = {}  # by shape, since a file's tables are asked about in turn
    about_typed: bool = False  # the doubt is about events that were typed in
    overlap: Literal["replace", "add"] | None = None  # the answer so far about earlier imports


class NeedsAnswers(ForewarnError):  # noqa: N818 (a question more than an error)
    def __init__(self, question: Question) -> None:
        super().__init__(f"{question.source}: {'. '.join(question.doubts)}.")
        self.question = question


def shape_of(table: Table) -> str:
    """The same for every table with these columns, in whatever order and case."""
    return " ".join(sorted(map(folded, table.headers)))


def find_columns(table: Table, answers: Answers) -> dict[str, str]:
    """Headers by target. Of two that are recognised as the same thing, the first counts."""
    return {target: headers[0] for target, headers in _candidates(table, answers).items()}


def rivalries(table: Table, answers: Answers) -> dict[str, str]:
    """Doubts by target, where two columns could hold it and the index depends on which does."""
    candidates = _candidates(table, answers)
    used = {"date"} if "date" in candidates else {"year", "month", "day"}
    used |= {"count", *(("index", *CATEGORIES, *EXPOSURES) if is_monthly(candidates) else MEANINGS)}
    return {
        target: f"more than one column could hold the {target}: {listing(headers)}"
        for target, headers in candidates.items()
        if target in used and any(table.column(h) != table.column(headers[0]) for h in headers[1:])
    }


def _candidates(table: Table, answers: Answers) -> dict[str, list[str]]:
    given = {folded(header): target for header, target in answers.columns.items()}
    found: dict[str, list[str]] = defaultdict(list)
    for header in table.headers:
        target = None if folded(header) in given else target_of(header)
        if target and not (target == "index" and _numbers_the_rows(table.column(header))):
            found[target].append(header)
    for target, headers in found.items():
        if len(headers) > 1:
            found[target] = [header for header in headers if any(table.column(header))] or headers
    return {**found} | {given[folded(h)]: [h] for h in table.headers if given.get(folded(h))}


def _numbers_the_rows(cells: list[str]) -> bool:
    """As the "index" of a data frame does."""
    counting = (list(map(str, range(first, first + len(cells)))) for first in (0, 1))
    return len(cells) > 2 and cells in counting


def is_dated(columns: Mapping[str, str]) -> bool:
    return bool({"date", "month", "day"} & columns.keys())


def is_monthly(columns: Mapping[str, object]) -> bool:
    of_events = {"severity", "category"} & columns.keys()
    return not of_events and bool({"index", *CATEGORIES, *EXPOSURES} & columns.keys())


def ask(table: Table, answers: Answers, doubts: Mapping[str, str]) -> NeedsAnswers:
    """`doubts` are by the target that they are about."""
    targets = {header: target for target, header in find_columns(table, answers).items()}
    columns = []
    for header in table.headers:
        values = Counter(text for text in table.column(header) if not is_blank(text))
        samples = list(values)[:: max(len(values) // _SAMPLES, 1)][:_SAMPLES]
        columns.append(
            QuestionedColumn(
                name=header,
                samples=tuple(text[:40] for text in samples),
                target=targets.get(header),
                doubt=doubts.get(targets.get(header, "")),
                values=dict(values.most_common()) if len(values) <= MOST_WORDINGS else {},
            )
        )
    return NeedsAnswers(
        Question(
            source=table.name,
            shape=shape_of(table),
            doubts=tuple(doubts.values()),
            columns=tuple(columns),
            answers=answers,
        )
    )
