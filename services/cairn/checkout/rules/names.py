"""What a word or a shell command names: a path, a script, a target or a recipe."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple


class Name(NamedTuple):
    kind: str  # "path", or the sort of manifest that defines it: "npm", "make" or "just"
    name: str
    written: str
    # Its form leaves no doubt that it is meant to be in the repository: a link, an import, something to run.
    sure: bool = False
    folder: str = ""  # after a `cd` or the like
    adrift: bool = False  # that `cd` was on an earlier line, and may be forgotten by now
    package: str = ""  # after `--filter` or the like
    runs_binaries: bool = False  # the same words may run a dependency's program

    @property
    def is_bare(self) -> bool:
        return self.kind == "path" and "/" not in self.name.rstrip("/")


_PATH_CHARS_MAX = 300
_PATH = re.compile(r"[\w.@+()\[\]$/-]+")
_PLACE = re.compile(r"(?::[\w:.,-]*(?:\(\))?|#.*)$")
_SCRIPT = re.compile(r"\w[\w:./-]*(?<![:./-])")
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s;&|"'])+|&&|\|\|?|;""")
_INTERPRETER = re.compile(r"python[\d.]*|node|bash|sh|zsh|ruby|perl|php|tsx|ts-node|pwsh|source")
_WRAPPER = re.compile(r"\w+=.*|[$%>]|sudo|time|env|npx|bunx|corepack")
_FOLDER_FLAGS = {"-C", "--dir", "--directory", "--prefix", "--cwd"}
_PACKAGE_FLAGS = {"--filter", "-F", "--workspace", "-w", "workspace"}
# Another makefile, or a global package: the name is not to be found where we would look.
_ELSEWHERE_FLAGS = {"-f", "--file", "--makefile", "--justfile", "-g", "--global", "--if-present"}
_BUILT_IN = re.compile(
    r"add|audit|bin|cache|ci|config|create|dedupe|deploy|dlx|doctor|env|exec|fetch|global|help|i|import|info|init"
    r"|install|licenses|link|list|login|ls|node|outdated|pack|patch|plugin|pm|prune|publish|rebuild|remove|rm|root|run"
    r"|set|setup|store|uninstall|unlink|up|update|upgrade|version|why|workspaces?|x"
)


def as_path(word: str, *, sure: bool = False, folder: str = "") -> Name | None:
    """None for a URL, a route, a glob, a placeholder in brackets and whatever else is not a relative path."""
    if "://" in word or len(word) > _PATH_CHARS_MAX:
        return None
    written = _PLACE.sub("", word)
    path = written.replace("\\", "/")
    if not _PATH.fullmatch(path) or path[0] in "/-$" or "..." in path or not path.strip("./"):
        return None
    return Name("path", path, written, sure, folder) if sure or re.search(r"[./]|file$", path) else None


def _options(tool: str, words: list[str]) -> tuple[dict[str, str], list[str]]:
    """Where the command is run, and its other words. A value may follow any unknown flag, so those are kept."""
    place: dict[str, str] = {}
    rest: list[str] = []
    remaining = iter(words)
    for word in remaining:
        flag, _, value = word.partition("=")
        if word == "--":
            break
        if (tool, word) == ("pnpm", "-w") or word in ("-s", "--silent", "-r", "--recursive", "--parallel"):
            continue
        # Only npm and make read their own flags after the name.
        if set(rest) - {"run"} and tool not in ("npm", "make"):
            break
        if flag in _FOLDER_FLAGS or flag in _PACKAGE_FLAGS:
            place["folder" if flag in _FOLDER_FLAGS else "package"] = value or next(remaining, "?")
        elif not re.fullmatch(r"[A-Za-z_]\w*=.*|-j\S*|\d+", word):
            rest.append(word)
    return place, rest


def _tasks(tool: str, words: list[str], folder: str) -> Iterator[Name]:
    place, rest = _options(tool, words)
    if not rest or _ELSEWHERE_FLAGS & set(rest):
        return
    kind = tool if tool in ("make", "just") else "npm"
    run = kind == "npm" and rest[0] in ("run", "run-script")
    name = "".join(rest[run : run + 1])
    folder = posixpath.join(folder, place.get("folder", ""))
    if kind == "npm" and re.search(r"\.[cm]?[jt]sx?$", name):
        if not place.get("package") and (path := as_path(name, sure="/" in name, folder=folder)):
            yield path
        return
    if kind == "npm" and not run:
        own = _BUILT_IN.fullmatch(name) or (tool == "bun" and name in ("test", "build"))
        if own or (tool == "npm" and name not in ("test", "start")):
            return
    if _SCRIPT.fullmatch(name):
        binaries = kind == "npm" and tool != "npm" and ":" not in name and not (run and tool == "pnpm")
        written = " ".join([tool, *words[: words.index(name) + 1]])
        is_english = kind != "npm" and (len(rest) > 2 or name in ("sure", "it", "changes"))
        sure = not binaries and not is_english
        yield Name(kind, name, written, sure, folder, package=place.get("package", ""), runs_binaries=binaries)
    for other in rest[1:] if kind == "make" and not name.startswith("-") else ():
        if not _SCRIPT.fullmatch(other):
            break
        yield Name(kind, other, " ".join([tool, *words[: words.index(other) + 1]]), False, folder)


def _simple(words: list[str], folder: str) -> Iterator[Name]:
    while words and (_WRAPPER.fullmatch(words[0]) or words[:2] in (["uv", "run"], ["poetry", "run"])):
        words = words[1 if _WRAPPER.fullmatch(words[0]) else 2 :]
    if not words or words[0] in ("mkdir", "touch", "rm", "echo", "git", "curl", "wget", "tee", "docker"):
        return
    if words[0] in ("npm", "pnpm", "yarn", "bun", "make", "just"):
        yield from _tasks(words[0], words[1:], folder)
        return
    program = 1 if _INTERPRETER.fullmatch(words[0]) else 0
    for index, word in enumerate(words[:2] if words[0] in ("cp", "mv") else words):
        if word.startswith(">") or word in ("-o", "--output", "--out"):
            break
        runs = index == program and "/" in word and (program > 0 or word.startswith("./"))
        if path := as_path(word, sure=runs, folder=folder):
            yield path


def in_command(line: str, folder: str) -> tuple[list[Name], str]:
    """What a line of shell names, and the folder that it ends in."""
    names: list[Name] = []
    line = re.split(r"(?:^|\s)(?:#|//\s)", line, maxsplit=1)[0].strip()
    subshell = line.startswith("(") and line.endswith(")")
    start = folder
    words: list[str] = []
    for word in [*_WORD.findall(line[1:-1] if subshell else line), ";"]:
        if word not in ("&&", "||", "|", ";"):
            words.append(word.strip("\"'"))
            continue
        words = words[1:] if words[:1] == ["$"] else words
        if words[:1] in (["cd"], ["pushd"]):
            if path := as_path("".join(words[1:2]).rstrip("/") + "/", folder=folder):
                names.append(path._replace(written=words[1]))
            folder = posixpath.join(folder, "".join(words[1:2]) or "~")
            folder = folder if len(folder) < _PATH_CHARS_MAX else "~"
        else:
            names += (name._replace(adrift=bool(start)) for name in _simple(words, folder))
        words = []
    return names, start if subshell else folder
