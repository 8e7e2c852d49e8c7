"""Enough of a shell's grammar to tell which programs a command line runs, and on what."""

import re
from typing import NamedTuple

_HEREDOC = re.compile(r"(<<-? ?(['\"]?)(\w++)\2[^\n]*+).*?(?:^[^\S\n]*+\3$|\Z)", re.DOTALL | re.MULTILINE)
_TOKEN = re.compile(
    r"""\d?>&\d|[\d&]?>>?|<+|&&|\|[|&]?|[;&\n()`]|(?:"(?:[^"\\]|\\.)*+"|'[^']*+'|\\[\\"']|[^\s;&|()`<>])++"""
)
_SEPARATORS = frozenset({"&&", "||", "|", "|&", ";", "&", "\n", "(", ")", "`"})
# What may come before the program: keywords, wrappers, their options, and variables.
_LEAD = re.compile(
    r"if|then|else|do|while|!|\{|sudo|time|timeout|nohup|xargs|env|command|uv|uvx|pipx|poetry|run|exec|-.*|\d+s?|\w+=.*",
    re.DOTALL,
)
_SHELLS = frozenset({"sh", "bash", "zsh", "fish", "dash", "pwsh", "powershell", "cmd"})
_SCRIPT_FLAG = re.compile(r"-l?c|-command|/c", re.IGNORECASE)
_SEARCHERS = frozenset({"grep", "egrep", "rg", "ag", "ack", "select-string"})
_READERS = _SEARCHERS | {
    *("cat", "bat", "head", "tail", "sed", "awk", "nl", "tac", "less", "more", "cut", "sort", "uniq", "diff", "jq"),
    *("yq", "xxd", "od", "hexdump", "strings", "base64", "zcat", "type", "get-content", "gc", "env", "printenv"),
}
_GIT_READERS = frozenset({"show", "diff", "grep", "blame", "cat-file", "-p", "--patch"})


class Step(NamedTuple):
    program: str
    words: list[str]
    targets: list[str]  # the files that its output is sent to
    after: str  # the separator before it

    @property
    def writes(self) -> list[str]:
        is_in_place = self.program in ("sed", "perl") and any(re.match(r"-\w?i", word) for word in self.words)
        return self.targets + self.words if is_in_place or self.program == "tee" else self.targets

    @property
    def is_filter(self) -> bool:
        return self.after in ("|", "|&")

    @property
    def shows_files(self) -> bool:
        if self.program == "git":
            return not self.writes and "add" not in self.words and not _GIT_READERS.isdisjoint(self.words)
        return self.program in _READERS and not self.is_filter and not self.writes

    @property
    def is_search(self) -> bool:
        return self.program in _SEARCHERS

    @property
    def is_cairn(self) -> bool:
        return self.program == "cairn" or (self.program.startswith("python") and self.words[:2] == ["-m", "cairn"])


def _program(word: str) -> str:
    return re.split(r"[/\\]", word)[-1].lower().removesuffix(".exe")


def script_of(words: list[str]) -> str | None:
    """What a shell is told to run, as in `bash -lc SCRIPT`."""
    is_shell = len(words) > 2 and _program(words[0]) in _SHELLS and _SCRIPT_FLAG.fullmatch(words[-2])
    return words[-1] if is_shell else None


def _steps(tokens: list[str], after: str) -> list[Step]:
    words: list[str] = []
    targets: list[str] = []
    for previous, token in zip(["", *tokens], tokens, strict=False):
        word = token[1:-1] if token[0] == token[-1] and token[0] in "'\"" else token
        if previous.endswith(">"):
            targets += [] if previous.startswith("2") else [word]
        elif not (token.endswith((">", "<")) or ">&" in token[:3]):
            words.append(word)
    if not words:
        return []
    start = next((index for index, word in enumerate(words) if not _LEAD.fullmatch(word)), len(words) - 1)
    if script := script_of(words[start:]):
        return steps_of(script)
    # A here-document feeds a program as a pipe does.
    return [Step(_program(words[start]), words[start + 1 :], targets, "|" if "<<" in tokens else after)]


def steps_of(command: str) -> list[Step]:
    steps: list[Step] = []
    tokens: list[str] = []
    after = ""
    for token in [*_TOKEN.findall(_HEREDOC.sub(r"\1", command).replace("\\\n", " ")), ";"]:
        if token not in _SEPARATORS:
            tokens.append(token)
        elif tokens:
            steps += _steps(tokens, "" if "xargs" in tokens else after)
            tokens, after = [], token
    return steps
