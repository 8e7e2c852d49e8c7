"""The canvas layout."""

from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from cairn.contract.fields import Number, checked_name
from cairn.contract.limits import CANVAS_PODS_MAX, NAME_CHARS_MAX

PodKey = Annotated[str, Field(min_length=1, max_length=NAME_CHARS_MAX + len("session:")), checked_name]


class Place(TypedDict):
    x: Number
    y: Number


class Layout(TypedDict):
    version: Literal[1]
    pods: dict[PodKey, Place]


class LayoutChange(TypedDict):
    """Pods that are not named keep their place; null forgets one."""

    version: Literal[1]
    pods: Annotated[dict[PodKey, Place | None], Field(max_length=CANVAS_PODS_MAX)]
