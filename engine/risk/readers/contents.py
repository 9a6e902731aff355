"""What a register's file holds."""

from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING

from forewarn.engine.risk.index import EventSeverity, MonthStatus
from forewarn.engine.risk.matrix import Category

if TYPE_CHECKING:
    from forewarn.engine.risk.readers.mapping import Answers

# The Risk page looks for this among the notes of stored imports.
WITHOUT_FATALITIES = (
    "Without aeronave.csv zipped with it, fatal accidents cannot be told from others, and "
    "weigh as accidents."
)
MAX_BYTES = 64 * 2**20
MAX_DESCRIPTION = 2000


@dataclass(frozen=True, slots=True)
class Occurrence:
    day: date
    category: Category | None  # None: the file does not say, so it counts as "other"
    severity: EventSeverity
    reference: str | None = None  # its id in the register that it comes from
    description: str = ""
    likelihood: int | None = None  # on the matrix, where someone has assessed it
    maybe_fatal: bool = False  # an accident, from a file that does not tell the fatal ones


@dataclass(frozen=True)
class MonthRecord:
    """What one file says of one month. With `totals`, the status is that of the table's row."""

    month: str
    status: MonthStatus | None = None  # None: it gives only the exposure
    totals: list[float] | None = None  # one for each category
    stated_index: float | None = None
    flights: float | None = None
    hours: float | None = None
    lacks_start: bool = False  # it is unfinished because the list begins late in it
    last_day: int | None = None  # of the last event, in the month in which a list ends


@dataclass(frozen=True)
class UnreadRow:
    table: str
    line: int
    text: str
    reason: str


@dataclass
class Contents:
    lists: list[list[Occurrence]] = field(default_factory=list)  # one for each table
    months: list[MonthRecord] = field(default_factory=list)
    unread: list[UnreadRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    answered: dict[str, "Answers"] = field(default_factory=dict)  # what was used, by table's shape
