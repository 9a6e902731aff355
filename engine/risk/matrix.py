"""CAAC's categories of unsafe event, and ICAO's 5 × 5 matrix of severity and likelihood."""

from typing import Final, Literal, get_args

Category = Literal[
    "flight crew",
    "maintenance",
    "air traffic control",
    "ground support",
    "weather",
    "mechanical",
    "other",
]
CATEGORIES: Final[tuple[Category, ...]] = get_args(Category)

MatrixSeverity = Literal["A", "B", "C", "D", "E"]
SEVERITY_LABELS: Final[dict[MatrixSeverity, str]] = {
    "A": "catastrophic",
    "B": "hazardous",
    "C": "major",
    "D": "minor",
    "E": "negligible",
}
LIKELIHOOD_LABELS: Final[dict[int, str]] = {
    5: "frequent",
    4: "occasional",
    3: "remote",
    2: "improbable",
    1: "extremely improbable",
}

Region = Literal["intolerable", "tolerable", "acceptable"]
REGION_MEANINGS: Final[dict[Region, str]] = {
    "intolerable": "Mitigate at once or stop the activity",
    "tolerable": "Tolerated with mitigation; may need a management decision",
    "acceptable": "No further mitigation needed",
}

# Listed, because no threshold on likelihood times severity gives these regions.
_INTOLERABLE: Final = frozenset({"5A", "5B", "5C", "4A", "4B", "3A"})
_ACCEPTABLE: Final = frozenset({"3E", "2D", "2E", "1B", "1C", "1D", "1E"})


def region(severity: MatrixSeverity, likelihood: int) -> Region:
    cell = f"{likelihood}{severity}"
    if cell in _INTOLERABLE:
        return "intolerable"
    return "acceptable" if cell in _ACCEPTABLE else "tolerable"
