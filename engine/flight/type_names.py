"""What the name of an aircraft type gives away."""

import re
from typing import Literal

# Makers and models of airliners and business jets, less the small things that share a maker.
_TRANSPORTS = re.compile(
    r"^(?!.*(stearman|helicopter|ipanema|aa ?[15]))(.* )?("
    r"boeing|airbus|embraer|bombardier|canadair|mcdonnell|douglas|fokker|gulfstream|learjet|dassault"
    r"|citation|hawker|b?7[0-8]7|b7[3-8]\w|a ?3[0-8]\d|a ?220|atr|crj|erj|dhc ?[78]|dash ?[78]"
    r"|q[1-4]00|md ?(11|8\d|90)|dc ?(8|9|10)|saab ?(340|2000)|bae ?146|avro rj|g ?650|g ?iv"
    r")(?!(?<=[a-z])[a-z])"
)
# Light aircraft with diesels, whose instruments can look like those of any piston engine.
_DIESELS = re.compile(r"\b(da ?(42|50|62)(?!\d| ?l)|da ?40 ?(ng|tdi|d)\b|archer dx|jt ?a\b|diesel)")


def class_named(type_name: str | None) -> Literal["transport"] | None:
    """Its class, if the name tells."""
    return "transport" if _TRANSPORTS.match(name_words(type_name)) else None


def is_diesel(type_name: str | None) -> bool:
    return bool(_DIESELS.search(name_words(type_name)))


def name_words(type_name: str | None) -> str:
    """In lower case, with punctuation as spaces."""
    return re.sub(r"[\W_]+", " ", (type_name or "").lower())
