"""Traces that were uploaded to the Spin page, kept so that their addresses last."""

import hashlib
from pathlib import Path

from forewarn.db import store
from forewarn.engine.errors import ForewarnError
from forewarn.engine.spin.trace import Trace, parse_trace
from forewarn.service.access import needs
from forewarn.service.views import NotFoundError
from forewarn.service.workspace import Workspace


@needs("flights")
def add_upload(workspace: Workspace, name: str, data: bytes) -> str:
    """Keeps it only if it is a trace, and gives its key."""
    if len(parse_trace(name, data).time_s) < 2:
        raise ForewarnError(f"{name}: it has fewer than two rows.")
    key = _key(name.encode(), data)
    # The name comes last, since it is what makes an upload count.
    for suffix, content in ((".data", data), (".name", name.encode())):
        with store.writing(_upload(workspace, key).with_suffix(suffix)) as path:
            path.write_bytes(content)
    return key


@needs("flights")
def list_uploads(workspace: Workspace) -> dict[str, str]:
    """Names by key. A file's name may tell the flight, so not everyone sees it."""
    paths = _folder(workspace).glob("*.name")
    names = {path.stem: path.read_text("utf-8", errors="replace") for path in paths}
    if not workspace.actor.knows():
        names = {key: f"Trace {key[:6]}" for key in names}
    return dict(sorted(names.items(), key=lambda upload: upload[1]))


@needs("flights")
def open_upload(workspace: Workspace, key: str) -> Trace:
    if (name := list_uploads(workspace).get(key)) is None:
        raise NotFoundError("That trace is not in this workspace.")
    if not is_intact(workspace, key):
        raise ForewarnError(f"{name}: its copy in the workspace is damaged. Upload it again.")
    return parse_trace(name, _upload(workspace, key).with_suffix(".data").read_bytes())


@needs("flights")
def is_intact(workspace: Workspace, key: str) -> bool:
    paths = [_upload(workspace, key).with_suffix(end) for end in (".name", ".data")]
    return all(map(Path.is_file, paths)) and _key(*map(Path.read_bytes, paths)) == key


@needs("curate")
def delete_upload(workspace: Workspace, key: str) -> None:
    if key in list_uploads(workspace):
        store.remove(*(_upload(workspace, key).with_suffix(end) for end in (".name", ".data")))


def _key(name: bytes, data: bytes) -> str:
    return hashlib.sha256(name + b"\0" + data).hexdigest()[:16]


def _folder(workspace: Workspace) -> Path:
    return workspace.root / "spin" / "traces"


def _upload(workspace: Workspace, key: str) -> Path:
    return _folder(workspace) / key
