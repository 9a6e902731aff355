"""The shipped spin model, and those trained in a workspace."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from forewarn.db import store
from forewarn.engine.errors import ForewarnError
from forewarn.engine.precursors.card import Method
from forewarn.engine.spin.card import PaperReport
from forewarn.engine.spin.model import (
    SpinModel,
    default_model,
    default_paper_report,
    load_model,
    load_paper_report,
)
from forewarn.service.access import needs
from forewarn.service.views import NotFoundError
from forewarn.service.workspace import Workspace

_NAME = re.compile(r"\w([\w .-]{0,58}\w)?")


class Trained(Protocol):
    def save(self, folder: Path) -> None: ...


@needs("flights")
def list_models(workspace: Workspace, method: Method = "default") -> list[str]:
    folders = _folder(workspace, method).glob("*")
    return sorted(folder.name for folder in folders if _NAME.fullmatch(folder.name))


@needs("flights")
def open_model(workspace: Workspace, name: str | None) -> SpinModel:
    """None is the shipped one."""
    if name is None:
        return default_model()
    folder = _existing(workspace, "default", name)
    return _load(folder, folder.stat().st_mtime_ns)


@needs("flights")
def open_paper_report(workspace: Workspace, name: str | None) -> PaperReport:
    if name is None:
        return default_paper_report()
    return load_paper_report(_existing(workspace, "paper", name))


def check_free(workspace: Workspace, method: Method, name: str) -> None:
    if not _NAME.fullmatch(name):
        raise ForewarnError(
            f"“{name}” cannot name a model. Use up to 60 letters and digits, with spaces, dots or "
            "hyphens between them."
        )
    if (_folder(workspace, method) / name).exists():
        raise ForewarnError(
            f"There is a spin model called “{name}” already. Give another with --name, or delete "
            "it with `forewarn spin models --delete`."
        )


@needs("curate")
def keep_model(workspace: Workspace, method: Method, name: str, model: Trained) -> Path:
    check_free(workspace, method, name)
    kept = _folder(workspace, method) / name
    with store.writing_folder(kept) as folder:
        model.save(folder)
    return kept


@needs("curate")
def delete_model(workspace: Workspace, method: Method, name: str) -> None:
    store.remove(_existing(workspace, method, name))


@lru_cache(maxsize=4)
def _load(folder: Path, _modified_ns: int) -> SpinModel:
    return load_model(folder)


def _existing(workspace: Workspace, method: Method, name: str) -> Path:
    if name not in (names := list_models(workspace, method)):
        known = f"It has: {', '.join(names)}." if names else "`forewarn spin train` makes one."
        raise NotFoundError(f"There is no spin model called “{name}” in this workspace. {known}")
    return _folder(workspace, method) / name


def _folder(workspace: Workspace, method: Method) -> Path:
    return workspace.root / "spin" / method
