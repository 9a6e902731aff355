"""What the user is asked when a table's columns are unclear, and the saved answer."""

from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.variables import ALL_VARIABLES, describe
from forewarn.engine.readers import units
from forewarn.engine.readers.dialect import plain

TIME, DATE = "time", "date"
TARGETS = (TIME, DATE, *ALL_VARIABLES)
DATE_ORDERS = DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day first", "month first", "year first"
HOLDS_AT_1, HOLDS_AT_0 = "1 = yes", "0 = yes"


def unit_choices(target: str) -> list[str]:
    """What a column may be in, if it is to hold one of `TARGETS`."""
    if target == DATE:
        return [*DATE_ORDERS]
    if target == TIME:
        return [*units.choices("s"), *DATE_ORDERS]
    variable = describe(target)
    return [HOLDS_AT_1, HOLDS_AT_0] if variable.kind == "state" else units.choices(variable.unit)


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Choice(_Value):
    variable: str  # one of TARGETS
    unit: str = ""  # one of `unit_choices`, or any other that converts


class Profile(_Value):
    """How to read every table that has these columns."""

    name: str
    shape: tuple[str, ...]  # every column's name
    columns: dict[str, Choice]  # a column that is left out is kept under its own name
    rate_hz: float | None = None  # rows a second, for a table without a time column
    stated_units: tuple[str, ...] = ()  # one for each of `shape`

    def fits(self, names: Sequence[str], stated_units: Sequence[str] = ()) -> bool:
        """The order and case of the columns may differ, but not a unit that the file states."""
        same_names = sorted(map(plain, names)) == sorted(map(plain, self.shape))
        ours = dict(zip(map(plain, self.shape), map(plain, self.stated_units), strict=False))
        theirs = dict(zip(map(plain, names), map(plain, stated_units), strict=False))
        return same_names and (not ours or not theirs or ours == theirs)

    @model_validator(mode="after")
    def _check(self) -> Self:
        targets = [choice.variable for choice in self.columns.values()]
        for column, choice in self.columns.items():
            if column not in self.shape:
                raise ValueError(f"The table has no column '{column}'.")
            if choice.variable not in TARGETS:
                raise ValueError(f"There is no variable '{choice.variable}'.")
            if targets.count(choice.variable) > 1:
                raise ValueError(f"More than one column is mapped to {choice.variable}.")
            if not _converts(choice):
                allowed = ", ".join(unit_choices(choice.variable))
                raise ValueError(f"Choose the unit of '{column}': {allowed}.")
        if TIME not in targets and not (self.rate_hz and 0 < self.rate_hz <= 10_000):
            raise ValueError("Choose the time column, or give the number of rows a second.")
        if not set(targets) - {TIME, DATE}:
            raise ValueError("Map at least one column to a flight variable.")
        return self


def _converts(choice: Choice) -> bool:
    if choice.unit in unit_choices(choice.variable):
        return True
    if choice.variable in (TIME, DATE) or describe(choice.variable).kind == "state":
        return not choice.unit
    return units.conversion(choice.unit, describe(choice.variable).unit) is not None


class ColumnPreview(_Value):
    name: str
    stated_unit: str  # as the file gives it
    samples: tuple[str, ...]  # spread over the file
    suggestion: Choice | None
    doubt: str | None = None  # why this column needs an answer


class Preview(_Value):
    source: str
    questions: tuple[str, ...]  # every doubt, those about the whole table included
    columns: tuple[ColumnPreview, ...]

    def profile(
        self, name: str, columns: dict[str, Choice], rate_hz: float | None = None
    ) -> Profile:
        """The user's answers as a profile. Raises `ForewarnError` where they do not add up."""
        shape = tuple(column.name for column in self.columns)
        stated = tuple(column.stated_unit for column in self.columns)
        try:
            return Profile(
                name=name, shape=shape, columns=columns, rate_hz=rate_hz, stated_units=stated
            )
        except ValidationError as error:
            raise ForewarnError(error.errors()[0]["msg"].removeprefix("Value error, ")) from error

    @property
    def suggestions(self) -> dict[str, Choice]:
        return {column.name: column.suggestion for column in self.columns if column.suggestion}


class NeedsMapping(ForewarnError):  # noqa: N818 (a question more than an error)
    def __init__(self, preview: Preview) -> None:
        super().__init__(preview)
        self.preview = preview

    def __str__(self) -> str:
        return (
            f"{self.preview.source}: its columns need mapping. {' '.join(self.preview.questions)}"
        )
