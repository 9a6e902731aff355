"""Times, names and numbers as the pages spell them."""

from datetime import UTC, datetime

from forewarn.engine.flight.variables import describe
from forewarn.service import verdicts

KINDS = {
    "precursor": "Precursor",
    "stall": "Stall",
    "upset": "Upset",
    "exceedance": "Exceedance",
    "sensor_fault": "Sensor fault",
}
VERDICTS: dict[str, str] = {str(name): label for name, label in verdicts.VERDICTS.items()}
METHODS = {"default": "Default", "paper": "Paper"}
UNKNOWN = "–"


def clock(seconds: float, decimals: int = 0) -> str:
    """`1:02:03`, with the hours always there, so that it cannot be read as hours and minutes."""
    minutes, rest = divmod(round(abs(seconds), decimals), 60)
    width = 3 + decimals if decimals else 2
    sign = "−" if round(seconds, decimals) < 0 else ""
    return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{rest:0{width}.{decimals}f}"


def duration(seconds: float) -> str:
    if round(seconds) < 180:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours:,} h {minutes:02} min" if hours else f"{minutes} min"


def moment(when: datetime | None) -> str:
    return when.strftime("%Y-%m-%d %H:%M") if when else UNKNOWN


def arrival(utc: datetime, *, exact: bool) -> str:
    """When a flight came in. Where aircraft deliver daily, that would tell the day that it flew."""
    return f"{moment(utc)} UTC" if exact else f"{utc:%Y-%m}"


def ago(utc: datetime) -> str:
    days = (datetime.now(UTC).date() - utc.date()).days
    return "today" if days < 1 else "yesterday" if days == 1 else f"{days:,} days ago"


def label(variable: str) -> str:
    return describe(variable).label


def with_unit(variable: str) -> str:
    described = describe(variable)
    return f"{described.label} ({described.unit})" if described.unit else described.label


def percent(share: float) -> str:
    """What is rare must not round to none, nor nearly all to all."""
    if 0 < share < 0.1:
        return f"{float(f'{100 * share:.2g}'):g}%"
    return f"{min(share, 0.99) if share < 1 else share:.0%}"


def lead_time(lead_s: float) -> str:
    return duration(lead_s) if lead_s >= 0 else f"{duration(-lead_s)} late"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def sentence(words: str) -> str:
    return words[:1].upper() + words[1:]
