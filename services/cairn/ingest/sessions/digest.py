"""A conversation in brief. It is small enough to live in a cursor, and so can grow with the conversation."""

from dataclasses import dataclass, field

from cairn.ingest.sessions.clipping import opening
from cairn.ingest.sessions.turns import Said, Title

_TITLE_CHARS_MAX = 100
_REQUEST_CHARS_MAX = 1000
_ANSWER_CHARS_MAX = 1500
_LIST_CHARS_MAX = 2500


def _extend(items: list[str], more: tuple[str, ...]) -> bool:
    """Whether there was room for all."""
    for item in more:
        if item not in items:
            if sum(map(len, items)) + len(item) > _LIST_CHARS_MAX:
                return False
            items.append(item)
    return True


@dataclass
class Digest:
    title: str = ""
    title_rank: int = 0
    request: str = ""
    answer: str = ""
    answered_at: int = 0
    files: list[str] = field(default_factory=list)
    has_all_files: bool = True
    commits: list[str] = field(default_factory=list)
    has_all_commits: bool = True

    def name(self, title: Title) -> None:
        if title.text.strip() and title.rank >= self.title_rank:
            self.title, self.title_rank = " ".join(opening(title.text, _TITLE_CHARS_MAX).split()), title.rank

    def hear(self, said: Said, at: int | None) -> None:
        if said.type == "prompt":
            self.request = self.request or opening(said.text, _REQUEST_CHARS_MAX)
        # A record that is written again keeps its first time.
        elif at is None or at >= self.answered_at:
            self.answer, self.answered_at = said.text, at or self.answered_at

    def record(self, files: tuple[str, ...], commits: tuple[str, ...]) -> None:
        self.has_all_files &= _extend(self.files, files)
        self.has_all_commits &= _extend(self.commits, commits)

    def settle(self) -> None:
        """Most answers are soon replaced, so only the one that is kept is shortened."""
        self.answer = opening(self.answer, _ANSWER_CHARS_MAX)

    @property
    def heading(self) -> str:
        return self.title or opening(self.request.partition("\n")[0], _TITLE_CHARS_MAX)

    @property
    def text(self) -> str:
        sections = {
            "Request": self.request,
            "Files touched": "\n".join(self.files if self.has_all_files else [*self.files, "and more"]),
            "Commits": "\n".join(self.commits if self.has_all_commits else [*self.commits, "and more"]),
            "Last answer": self.answer,
        }
        return "\n\n".join(f"{name}:\n{text}" for name, text in sections.items() if text)
