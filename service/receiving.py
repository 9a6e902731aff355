"""Files that arrive over the network, streamed into a folder that an import job takes over."""

import shutil
from pathlib import Path
from typing import IO
from uuid import uuid4

from werkzeug.security import safe_join

from forewarn.db import store
from forewarn.engine.errors import ForewarnError
from forewarn.service.access import needs
from forewarn.service.workspace import Workspace

MAX_FILE_BYTES = 2 * 2**30


@needs("curate")
def begin_upload(workspace: Workspace) -> Path:
    return workspace.new_upload_folder()


@needs("curate")
def receive_file(_workspace: Workspace, folder: Path, name: str, stream: IO[bytes]) -> None:
    if (joined := safe_join(str(folder), name)) is None:
        raise ForewarnError(f"{name}: that name leads out of its folder.")
    try:
        path = Path(joined)
        if path.exists():  # search results from several folders can share a name
            path = folder / uuid4().hex[:6] / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            shutil.copyfileobj(stream, file, 2**20)
        store.flush(path)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise ForewarnError(f"{name} could not be stored: {cause}.") from error


@needs("curate")
def abandon_upload(_workspace: Workspace, folder: Path) -> None:
    shutil.rmtree(folder)
