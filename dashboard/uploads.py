"""Takes a drop's files one by one, straight to disk, and hands them to the import."""

import shutil
from pathlib import Path
from uuid import uuid4

from flask import Blueprint, request
from werkzeug.security import safe_join

from forewarn.dashboard.page import workspace
from forewarn.engine.errors import ForewarnError
from forewarn.service.jobs import submit
from forewarn.service.tasks import ImportTask
from forewarn.service.views import NotFoundError

MAX_FILE_BYTES = 2 * 2**30

routes = Blueprint("uploads", __name__, url_prefix="/uploads")
_receiving: dict[str, Path] = {}


@routes.post("")
def _begin() -> str:
    drop = uuid4().hex
    _receiving[drop] = workspace().new_upload_folder()
    return drop


@routes.put("/<drop>")
def _receive(drop: str) -> str:
    request.max_content_length = MAX_FILE_BYTES
    name = request.args["name"]
    folder = _folder(drop)
    if (joined := safe_join(str(folder), name)) is None:
        raise ForewarnError(f"{name}: that name leads out of its folder.")
    try:
        path = Path(joined)
        if path.exists():  # search results from several folders can share a name
            path = folder / uuid4().hex[:6] / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            shutil.copyfileobj(request.stream, file, 2**20)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise ForewarnError(f"{name} could not be stored: {cause}.") from error
    return ""


@routes.post("/<drop>")
def _finish(drop: str) -> str:
    submit(workspace(), ImportTask((_folder(drop),)))
    del _receiving[drop]
    return ""


@routes.delete("/<drop>")
def _abandon(drop: str) -> str:
    shutil.rmtree(_folder(drop))
    del _receiving[drop]
    return ""


def _folder(drop: str) -> Path:
    if drop not in _receiving:
        raise NotFoundError("That upload is over. Drop the files again.")
    return _receiving[drop]
