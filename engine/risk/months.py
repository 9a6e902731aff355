"""Months as `YYYY-MM`, which sorts as time does."""

import calendar
import re
from datetime import date

from forewarn.engine.errors import ForewarnError

EARLIEST_YEAR = 1919  # an earlier date is a slip, or a spreadsheet's zero


def month_of(day: date) -> str:
    return f"{day.year:04}-{day.month:02}"


def check_month(text: str) -> str:
    if not (match := re.fullmatch(r"((?:19|2\d)\d\d)[-/](0?[1-9]|1[0-2])", text.strip())):
        raise ForewarnError(f'"{text}" is not a month. Write it as YYYY-MM, like 2024-03.')
    return f"{match[1]}-{int(match[2]):02}"


def shifted(month: str, by: int) -> str:
    year, within = divmod(month_number(month) + by, 12)
    return f"{year:04}-{within + 1:02}"


def months_from(first: str, last: str) -> list[str]:
    return [shifted(first, by) for by in range(month_number(last) - month_number(first) + 1)]


def days_in(month: str) -> int:
    return calendar.monthrange(int(month[:4]), int(month[5:]))[1]


def month_name(month: str) -> str:
    return f"{calendar.month_name[int(month[5:])]} {month[:4]}"


def span_name(first: str, last: str) -> str:
    return month_name(first) if first == last else f"{month_name(first)} to {month_name(last)}"


def month_number(month: str) -> int:
    return int(month[:4]) * 12 + int(month[5:]) - 1
