"""Finds the candidate recordings in a file, a folder or a zip, and holds one at a time."""

import io
import lzma
import os
import re
import stat
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from forewarn.engine.errors import ForewarnError
from forewarn.engine.readers import limits
from forewarn.engine.readers.dialect import load_dialect
from forewarn.engine.readers.names import is_known, split_unit
from forewarn.engine.readers.sessions import split_sessions

_NOTE = re.compile(
    r"(read[-_ ]?me|licen[cs]e|copying|notice|changelog|notes?)([-_ ][^.]*|.*\.txt)?"
    r"|.*\.(md|rst|pdf|docx?|html?)",
    re.IGNORECASE,
)
_SYSTEM_FILE = re.compile(r"(.*/)?(\.[^/]*|~\$[^/]*|thumbs\.db|desktop\.ini)", re.IGNORECASE)
TOPIC_FILE = re.compile(
    r"(?P<sequence>.+?)-(?P<topic>(mavros|mavlink|mavctrl|failure_status|diagnostics"
    r"|emergency_responder)\b[^/]*)\.csv",
    re.IGNORECASE,
)
ZIP, _EMPTY_ZIP, _OLD_WORKBOOK = b"PK\x03\x04", b"PK\x05\x06", b"\xd0\xcf\x11\xe0"
_SIDE_TABLE_BYTES, _SIDE_TABLE_ROWS = 2**17, 1000
# A damaged offset or name is a ValueError, and a password or an unknown method a RuntimeError.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError, RuntimeError)


@dataclass(frozen=True)
class Source:
    name: str  # the file's own name, without any folder
    location: str  # with its folders and archives, for reports
    data: bytes = field(default=b"", repr=False)  # the original; an ALFA sequence as one zip
    skipped: str | None = None  # why this is no recording and no failure: a note, a licence
    problem: str | None = None  # why it could not be opened; `read_source` raises this


@dataclass(frozen=True)
class _Entry:
    path: str  # inside the folder or archive
    size: int
    open: Callable[[], IO[bytes]]


@dataclass
class _Budget:
    """What one archive, with all those inside it, has used of the limits."""

    size: int = 0
    entries: int = 0

    def spend(self, members: list[zipfile.ZipInfo]) -> None:
        self.size += sum(member.file_size for member in members)
        self.entries += len(members)
        if self.entries > limits.MAX_ARCHIVE_ENTRIES:
            raise ForewarnError(
                f"the archive has more than the limit of {limits.MAX_ARCHIVE_ENTRIES:,} entries"
            )
        if self.size > limits.MAX_ARCHIVE_BYTES:
            raise ForewarnError(
                "the archive expands to more than the limit of "
                f"{limits.MAX_ARCHIVE_BYTES / limits.GIB:g} GiB"
            )


def scan(path: str | Path, *, without: Path | None = None) -> Iterator[Source]:
    """Every file at or under `path`. Nothing is unpacked to disk, and nothing is raised.

    No file is opened in the folder `without`, if it lies on the way.
    """
    path = Path(path)
    if path.is_dir():
        yield from _scan_entries(_folder_entries(path, without), path.name, 0, None)
    elif path.is_file():
        entry = _Entry(path.name, path.stat().st_size, partial(_open_file, path))
        yield from _scan_file(entry, path.name, 0, None)
    else:
        yield Source(path.name, str(path), problem="there is no such file or folder")


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def _folder_entries(folder: Path, without: Path | None) -> Iterator[_Entry]:
    """What cannot be listed is an entry too, which fails to open: no flight goes missing unsaid."""
    shut: list[OSError] = []
    seen: set[Path] = set()
    for parent, folders, names in os.walk(folder, onerror=shut.append, followlinks=True):
        if (real := Path(parent).resolve()) in seen or real == without:
            folders[:] = names[:] = []
        seen.add(real)
        # A link is not followed back up, where it would take in all that lies beside the folder.
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and not real.is_relative_to(Path(parent, name).resolve())
        )
        for path in (Path(parent, name) for name in sorted(names)):
            inside = path.relative_to(folder).as_posix()
            try:
                if stat.S_ISREG((status := path.stat()).st_mode):
                    yield _Entry(inside, status.st_size, partial(_open_file, path))
            except OSError as error:
                yield _Entry(inside, 0, partial(_refuse, error))
    for refusal in shut:
        inside = Path(refusal.filename).relative_to(folder).as_posix()
        yield _Entry(folder.name if inside == "." else inside, 0, partial(_refuse, refusal))


def _refuse(error: OSError) -> IO[bytes]:
    raise error


def _scan_entries(
    entries: Iterable[_Entry], container: str, depth: int, budget: _Budget | None
) -> Iterator[Source]:
    sequences: dict[str, list[_Entry]] = defaultdict(list)
    for entry in entries:
        if _SYSTEM_FILE.fullmatch(entry.path):
            continue
        if topic := TOPIC_FILE.fullmatch(entry.path):
            sequences[topic["sequence"]].append(entry)
        else:
            yield from _scan_file(entry, f"{container}/{entry.path}", depth, budget)
    for sequence, topics in sequences.items():
        source = Source(f"{PurePosixPath(sequence).name}.zip", f"{container}/{sequence}")
        try:
            yield replace(source, data=_bundle(topics))
        except ForewarnError as error:
            yield replace(source, problem=str(error))


def _scan_file(
    entry: _Entry, location: str, depth: int, budget: _Budget | None
) -> Iterator[Source]:
    source = Source(PurePosixPath(entry.path).name, location)
    if _NOTE.fullmatch(source.name):
        yield replace(source, skipped="it is a note or a licence, not a recording")
        return
    try:
        limits.check_size(entry.size)
        with _opened(entry) as stream:
            is_zip = stream.read(4) in (ZIP, _EMPTY_ZIP)
            stream.seek(0)
            if is_zip:
                # Seeking in a compressed member inflates it again, so a nested zip is held whole.
                seekable = io.BytesIO(stream.read(entry.size)) if depth else stream
                with zipfile.ZipFile(seekable) as archive:
                    if not _is_workbook(archive):
                        yield from _scan_archive(archive, location, depth + 1, budget or _Budget())
                        return
                stream.seek(0)
            source = replace(source, data=stream.read(entry.size))
    except ForewarnError as error:
        source = replace(source, problem=str(error))
    if "/" in location and _is_side_table(source.data):
        yield replace(source, skipped="it is a short list with no flight data, not a recording")
    elif sessions := split_sessions(source.data):
        path = PurePosixPath(source.name)
        for number, data in enumerate(sessions, 1):
            name = f"{path.stem} (session {number}){path.suffix}"
            yield Source(name, f"{location}/{name}", data)
    else:
        yield source


def _is_side_table(data: bytes) -> bool:
    """An index or a list of labels beside the recordings: a few rows, each with its own name."""
    lines = data.splitlines() if len(data) < _SIDE_TABLE_BYTES else []
    if not 3 <= len(lines) <= _SIDE_TABLE_ROWS:
        return False
    names, *rows = (re.split("[,;\t]", line.decode(errors="replace")) for line in lines if line)
    return (
        len(names) > 2
        and all(len(row) == len(names) and re.match(r'"?[^\W\d]', row[0]) for row in rows)
        and not any(is_known(load_dialect("table"), split_unit(name)[0]) for name in names)
    )


def _scan_archive(
    archive: zipfile.ZipFile, location: str, depth: int, budget: _Budget
) -> Iterator[Source]:
    if depth > limits.MAX_ARCHIVE_DEPTH:
        raise ForewarnError(f"archives are nested more than {limits.MAX_ARCHIVE_DEPTH} deep")
    budget.spend(archive.infolist())
    entries = [
        _Entry(member.filename.replace("\\", "/"), member.file_size, partial(archive.open, member))
        for member in archive.infolist()
        if not member.filename.endswith("/")  # `is_dir` fails on a name that damage has emptied
    ]
    if all(_SYSTEM_FILE.fullmatch(entry.path) for entry in entries):
        raise ForewarnError("the archive is empty")
    yield from _scan_entries(entries, location, depth, budget)


def unpacked_size(archive: zipfile.ZipFile) -> int:
    """As the zip states it. `zipfile` reads no further than that."""
    return sum(member.file_size for member in archive.infolist())


def holds_workbook(data: bytes) -> bool:
    if data.startswith(ZIP):
        with suppress(*ZIP_ERRORS, OSError), zipfile.ZipFile(io.BytesIO(data)) as archive:
            return _is_workbook(archive)
    return data.startswith(_OLD_WORKBOOK)


def _is_workbook(archive: zipfile.ZipFile) -> bool:
    return not {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}.isdisjoint(archive.namelist())


def _bundle(topics: list[_Entry]) -> bytes:
    """The topics of one sequence as a zip whose bytes depend on their names and content alone."""
    limits.check_size(sum(entry.size for entry in topics))
    bundle = io.BytesIO()
    with zipfile.ZipFile(bundle, "w") as archive:
        for entry in sorted(topics, key=lambda entry: entry.path):
            with _opened(entry) as stream:
                member = zipfile.ZipInfo(PurePosixPath(entry.path).name)
                archive.writestr(member, stream.read(entry.size))
    return bundle.getvalue()


@contextmanager
def _opened(entry: _Entry) -> Iterator[IO[bytes]]:
    try:
        with entry.open() as stream:
            yield stream
    except ZIP_ERRORS as error:
        raise ForewarnError(f"the archive is damaged, cut off or encrypted ({error})") from error
    except OSError as error:
        raise ForewarnError(f"it cannot be opened ({error.strerror or error})") from error
