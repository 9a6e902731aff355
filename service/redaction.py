"""Takes file names, registrations, flight numbers and exact dates out of free text.

Each gives way to a mark that is the same for all of its kind. With the alias in its place, anyone
could write a registration in a comment and read off which aircraft it is.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import PurePosixPath

FILE, AIRCRAFT, FLIGHT_NUMBER = "[file]", "[aircraft]", "[flight number]"

_WORD = re.compile(r"[^\W_]+")
_MOST_WORDS = 24
_SHORTEST_AIRCRAFT, _SHORTEST_STEM = 3, 6
# Some aircraft are known by a bare number, which "652 ft" or "1,652" does not mean.
_COUNTED = re.compile(
    r"[.,:]\d|\s*(%|°|(s|min|h|ft|kts?|m|lb|kg|rpm|psi|rows?|cells?|samples?|files?|flights|more"
    r"|imported|failed|skipped|waiting|without a flight|in the catalog)\b)"
)

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<name>jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|june?|july?|aug(ust)?"
    r"|(?-i:May|MAY)|may(?=( \d\d?,)? \d{4})|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?)(?![a-z])"
)
_YEAR, _DAY = r"(?P<year>(19|20)\d\d)", r"(3[01]|[12]\d|0?[1-9])"
_ZONE = r"(?: ?(?:z|utc|gmt|zulu|local|lt)\b)"
_AT = rf"(?:(?:T|,? |,? at )\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:[+-]\d\d:?\d\d|{_ZONE})?)?"
_DATES = [
    re.compile(rf"(?<![\d:])(?<!\d\.){spelling}(?!\d){_AT}", re.IGNORECASE)
    for spelling in (
        rf"{_YEAR}[-/._](?P<month>1[0-2]|0?[1-9])[-/._]{_DAY}",
        rf"{_YEAR}(?P<month>1[0-2]|0[1-9])(3[01]|[12]\d|0[1-9])(T?\d{{4}}(\d\d)?)?",
        rf"(?=(\d\d\D)?(1[0-2]|0?\d)\D){_DAY}(?P<mark>[-/.]){_DAY}(?P=mark)(19|20)?\d\d",
        rf"\b{_DAY}(st|nd|rd|th)?( of |\.? |[-/]|){_MONTH}((,? |[-/]|){_YEAR}|[-/]?\d\d)?",
        rf"\b{_MONTH}\.? {_DAY}(st|nd|rd|th)?(,? {_YEAR})?",
    )
]
_EXTENSIONS = r"\.(?i:csv|tsv|txt|log|mat|parquet|xlsx?|xlsb|xlsm|ods|jsonl?|gz|zip|dat)\b"
_NO_AIRLINES = (
    "FL|RWY?|ATR|CRJ|ERJ|EMB|BAE|DHC|MD|RJ|PC|TBM|CL|SF|CFM|PW|IO|ISO|SHA|CAP|ISA"
    "|QNH|QFE|HDG|RVR|IAS|CAS|TAS|ALT|AGL|MDA|EGT|RPM"
)
# Some are airlines' too, but in a looser spelling they are more likely an aircraft or a reading.
_SELDOM_AIRLINES = (
    "CF|PT|JT|PA|DA|DC|DR|SR|RV|BE|AS|AW|EC|UH|AT|BN|AN|IL|TU|RS|CS|AC|AD|SB|CFR|FAR|DOC"
    "|VS|GS|FF|RA|DH|VR|FM|CH|AUX|VAR|TO|IN|OF|IS|UP|ON|BY|OR"
)
_FLIGHT_NUMBER = (
    rf"\b(?<!AC-)(?!(?i:{_NO_AIRLINES}) ?\d)"
    r"([A-Z]{2,3}(\d{3,4}[A-Z]?|\d\d[A-Z]{2})\b"
    rf"|(?!(?i:{_SELDOM_AIRLINES}) ?\d)"
    r"((?i:[a-z]{2,3}(\d{3,4}[a-z]?|\d\d(?!kt|ft|lb)[a-z]{2}))|[A-Z]{2}\d\d|[A-Z]{2} \d{3,4})"
    rf"\b(?!{_COUNTED.pattern}))"
)
# ICAO's nationality marks, with the form of what follows them.
_REGISTRATION = (
    r"\bN[1-9]\d\d(\d{0,2}|\d?[A-Z]|[A-Z]{2})\b"
    r"|\b(?<!-)((JA|HL)\d{3}[\dA-Z]|JA\d\d[A-Z]{2}"
    r"|(B|RA|HK|EW|EX|EY|EK|UK)-\d{3}[\dA-Z]{1,2}|RP-C\d{3,4}|B-[HKLM][A-Z]{2}"
    r"|(?!G-LOAD|F-POST)([DFGIM2]-[A-Z]{4}|C-[FGI][A-Z]{3})"
    r"|([3-9][A-Z]|[A-Z][2-9]|A[49][CO]|AP|C[CNSX]|DQ|E[CIJPRST]|H[ABCPSZ]|J[UY]|L[NQVXYZ]"
    r"|O[DEHKMOY]|P[HJKPRST]|S[EPTUX]|T[CFGIJNRSU]|U[PR]|V[HNPQT]|X[ABCTUY]|Y[AIJKLRU]|Z[AKPS])"
    r"-(?!OFF)[A-Z]{3})\b"
)
# Time within a flight is written with one digit for its hours, as in 0:12:30.
_TIME_OF_DAY = (
    rf"(?<![\d:])(([01]?\d|2[0-3]):?[0-5]\d(:\d\d)?{_ZONE}"
    r"|(?<!\.)(1[0-2]|0?\d)([:.][0-5]\d)? ?[ap](m\b|\.m\.)"
    r"|([01]\d|2[0-3]):[0-5]\d(:[0-5]\d)?(?![\d:]))"
)
_PATTERNS = [
    (re.compile(rf"""(?<![^\s"'“(])[^\s"'“(]+{_EXTENSIONS}"""), FILE),
    (re.compile(r"""(?<![^\s"'“(])(/[\w.~-]+/|[A-Za-z]:\\)[^\s"'”’)]*[^\s"'”’).,:;]"""), FILE),
    (re.compile(_REGISTRATION), AIRCRAFT),
    (re.compile(_FLIGHT_NUMBER), FLIGHT_NUMBER),
    (re.compile(rf"(?<=\bon ){_DAY}(/{_DAY}\b|\.{_DAY}(?=\.))(?![/.]?\d)"), "[date]"),
    (
        re.compile(
            r"(?i:\b(flight (number|no\.?)|call ?sign):? ([a-z]+ ?)?\d\w*)"
            r"|(?i:\b(flight|flt) )(?!FL)[A-Z]{2,3} ?\d{1,4}[A-Z]{0,2}\b"
        ),
        FLIGHT_NUMBER,
    ),
    (re.compile(_TIME_OF_DAY, re.IGNORECASE), "[time]"),
]


class Names:
    """The names of a fleet's files and aircraft, found whatever their case and punctuation."""

    def __init__(self) -> None:
        self._marks: dict[str, str] = {}

    def add_files(self, names: Iterable[str]) -> None:
        for name in names:
            self._add(name, FILE, _SHORTEST_STEM, needs_digit="." not in name)
            self._add(PurePosixPath(name).stem, FILE, _SHORTEST_STEM, needs_digit=True)

    def add_aircraft(self, names: Iterable[str]) -> None:
        for name in names:
            self._add(name, AIRCRAFT, _SHORTEST_AIRCRAFT, needs_digit=False)

    def replace(self, text: str) -> str:
        parts, done = [], 0
        for start, end, mark in self._found(text):
            if start >= done:
                parts += [text[done:start], mark]
                done = end
        return "".join([*parts, text[done:]])

    def _add(self, name: str, mark: str, shortest: int, *, needs_digit: bool) -> None:
        """A file called "landing" must not take that word out of every comment."""
        key = "".join(_WORD.findall(name)).casefold()
        if len(key) >= shortest and not (needs_digit and key.isalpha()):
            self._marks[key] = mark

    def _found(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The longest name that begins at each word."""
        words = list(_WORD.finditer(text))
        folded = [word[0].casefold() for word in words]
        for first, word in enumerate(words):
            keys = list(enumerate(accumulate(folded[first : first + _MOST_WORDS]), first))
            for last, key in reversed(keys):
                start, end = word.start(), words[last].end()
                if key in self._marks and not _is_quantity(text, start, end, key):
                    yield start, end, self._marks[key]
                    break


def redact(text: str, names: Names) -> str:
    text = names.replace(text)
    for pattern, mark in _PATTERNS[:2]:  # a file's name goes whole, with any date in it
        text = pattern.sub(mark, text)
    for pattern in _DATES:
        text = pattern.sub(_month_of, text)
    for pattern, mark in _PATTERNS[2:]:
        text = pattern.sub(mark, text)
    return text


def _is_quantity(text: str, start: int, end: int, key: str) -> bool:
    if not key.isdigit():
        return False
    before = text[max(start - 7, 0) : start]
    # "Flight 652" and "File 652" are aliases.
    continues = re.search(r"(\d[.,:]|Flight |File )$", before)
    return bool(text[start:end] != key or continues or _COUNTED.match(text, end))


def _month_of(date: re.Match[str]) -> str:
    parts = date.groupdict()
    if not parts.get("year"):
        return "[date]"
    month = int(parts.get("month") or _MONTHS.index(parts["name"][:3].lower()) + 1)
    return f"[a day in {parts['year']}-{month:02}]"
