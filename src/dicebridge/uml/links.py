"""Where an `href` in an Eclipse file points."""

import os
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

_WORKSPACE = "platform:/resource/"


def linked_file(href: str, origin: Path) -> Path | None:
    """The local file that `href` names, seen from `origin`. Any other address is only an identifier."""
    address = unquote(href.partition("#")[0])
    if address.startswith(_WORKSPACE):
        return _in_workspace(PurePosixPath(address.removeprefix(_WORKSPACE)), origin)
    if ":" in address or address.replace("\\", "/").startswith("//"):
        return None
    file = origin.parent / address if address else origin
    return file if file.is_file() else None


def linked_id(href: str) -> str:
    """The id that `href` names. Papyrus sometimes appends a description after a question mark."""
    return unquote(href.partition("#")[2].partition("?")[0])


def link_to(file: Path, origin: Path) -> str:
    """The address of `file`, for an `href` in the file `origin`."""
    if file.absolute().drive != origin.absolute().drive:
        return file.absolute().as_uri()
    return quote(Path(os.path.relpath(file.resolve(), origin.resolve().parent)).as_posix())


def _in_workspace(path: PurePosixPath, origin: Path) -> Path | None:
    """The workspace's root is not recorded, and projects get moved: take the nearest, longest match."""
    candidates = (
        folder.joinpath(*path.parts[skipped:])
        for folder in origin.absolute().parents
        for skipped in range(len(path.parts))
    )
    return next((file for file in candidates if file.is_file()), None)
