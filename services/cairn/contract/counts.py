"""What `stats` adds when it is asked for `detail`."""

from typing_extensions import TypedDict


class Detail(TypedDict):
    """Each count by name leaves out the names that have none."""

    # Of the project's notes and the shared ones.
    passages: int
    tiers: dict[str, int]
    lessons: dict[str, int]
    links: int
    # In all projects.
    entities: dict[str, int]
    relations: dict[str, int]
    proposals: dict[str, int]
