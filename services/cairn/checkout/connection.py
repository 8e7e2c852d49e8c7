"""A client that knows where it is."""

import os
from pathlib import Path
from typing import Any

from cairn.checkout.project import find_project
from cairn.client.client import Client
from cairn.client.target import find_target, variable


def connect(folder: str | os.PathLike[str] = ".", *, project: str | None = None, **options: Any) -> Client:
    """The client that the command line would use in this folder: its store or server, and its project.

    Other options are those of `Client`.
    """
    place = Path(folder)
    return Client(find_target(place), project=project or variable("CAIRN_PROJECT") or find_project(place), **options)
