"""The files that a browser may ask to follow: text logs in the watched folder, and no others."""

from pathlib import Path

from forewarn.service.access import needs
from forewarn.service.aliases import Veil
from forewarn.service.views import NotFoundError, storable
from forewarn.service.watch import visible_files
from forewarn.service.workspace import Workspace

_TEXT = (".csv", ".tsv", ".txt", ".log")
_MOST_LISTED = 20


@needs("flights")
def growing_files(workspace: Workspace) -> dict[str, Path]:
    """By their names within the folder, or their aliases, the most recently written first."""
    if (folder := workspace.watched) is None:
        return {}
    found = [
        (changed_ns, path)
        for path, (_, changed_ns) in visible_files(workspace, folder)
        if path.suffix.lower() in _TEXT and not path.is_symlink()
    ]
    latest = (path for _, path in sorted(found, reverse=True)[:_MOST_LISTED])
    named = {storable(path.relative_to(folder).as_posix()): path for path in latest}
    if workspace.actor.knows():
        return named
    with workspace.catalog.reading() as session:
        veil = Veil(session)
        return {f"Log-{veil.code(f'log {name}')}": path for name, path in named.items()}


@needs("flights")
def growing_file(workspace: Workspace, name: str) -> Path:
    if (path := growing_files(workspace).get(name)) is None:
        raise NotFoundError(f"{name} is not among the latest text logs of the watched folder.")
    return path
