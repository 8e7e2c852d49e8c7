"""`cairn install` and `uninstall`, and knowledgine's `setup` and `start`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cairn.checkout.project import root_of
from cairn.cli import serving
from cairn.cli.output import say, warn
from cairn.client import target
from cairn.contract.errors import CairnError

if TYPE_CHECKING:
    from cairn.harness.clients.catalog import Client
    from cairn.harness.clients.plan import Plan

Name = Annotated[str, typer.Argument(metavar="CLIENT", help="A client such as claude-code, or all, or list.")]
InProject = Annotated[bool, typer.Option("--project", help="In this repository's files, not in your own settings.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would change, and write nothing.")]
Folder = Annotated[Path | None, typer.Option(metavar="DIR", exists=True, file_okay=False, help="The project's folder.")]
Transcripts = Annotated[bool | None, typer.Option(help="Have the stop hook ingest each conversation.")]


def _root(project: bool) -> Path | None:
    return root_of(Path.cwd()) if project else None


def _chosen(name: str, root: Path | None) -> list[Client]:
    from cairn.harness.clients import catalog

    if name == "all":
        return list(catalog.clients().values())
    if not (client := catalog.named(name)).editions(catalog.Machine(), root):
        raise CairnError(f"{client.title} has no settings in a project. Leave out --project.")
    return [client]


def store_variables(root: Path | None) -> dict[str, str]:
    """What an entry must say to reach the same store: clients pass on neither this shell's variables nor its folder."""
    if root:
        home = target.project_home(root)
        return {"CAIRN_HOME": str(home)} if home else {}
    if url := target.variable("CAIRN_URL"):
        return {"CAIRN_URL": _address(url)}
    for name in ("CAIRN_DB_PATH", "CAIRN_HOME"):
        if path := target.variable(name):
            return {name: os.path.abspath(os.path.expanduser(path))}
    return {}


def _address(url: str) -> str:
    target.Remote(url := url.strip()).address()  # it refuses a bad one
    if "?" in url or "#" in url:
        raise CairnError(
            "Give the server's address with no ? or #. A token goes in CAIRN_TOKEN, a tool set in --tools."
        )
    return url.rstrip("/").removesuffix("/mcp").removesuffix("/api/cairn")


def _report(plan: Plan, name: str, done: str, unchanged: str) -> None:
    for edit in plan.of[name]:
        if edit.problem:
            warn(f"{name}: left {edit.path} alone: {edit.problem}. Mend it and run this again.")
        else:
            verb = (done.format(edit.what), "green") if edit.is_change else unchanged.format(edit.what)
            say(f"{name:<15}", verb, f" {edit.path}")


def _finish(plan: Plan) -> bool:
    if copies := [edit.copy for edit in plan.edits if edit.copy]:
        say(f"Saved a copy of each file first: {copies[0] if len(copies) == 1 else copies[0].parent.parent}")
    return not any(edit.problem for edit in plan.edits)


def _naming_this_machine(plan: Plan) -> list[str]:
    """The changed files that launch this installation by its path, which no other machine has."""
    from cairn.harness.clients import catalog, documents

    folder = Path(catalog.Machine().cairn[0]).parent
    spellings = {str(folder), folder.as_posix(), str(folder).replace("\\", "\\\\")}
    changed = ((edit.path, documents.decode(edit.new or b"")[0]) for edit in plan.edits if edit.is_change)
    return [str(path) for path, text in changed if any(spelling in text for spelling in spellings)]


def _warn_of_commits(plan: Plan, root: Path) -> None:
    from cairn.checkout.git import GitError, git

    if not (names := _naming_this_machine(plan)):
        return
    try:
        listed = git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *names)
    except GitError:
        return  # no repository, so no commits
    if unignored := ", ".join(filter(None, os.fsdecode(listed).split("\0"))):
        say((f"These hold paths of this machine, so keep them out of commits: {unignored}", "yellow"))


def wire(plan: Plan, root: Path | None, dry_run: bool = False) -> bool:
    """Carry out a plan and say what came of it. Returns whether every file could be done."""
    from cairn.harness.clients.catalog import named

    if not dry_run:
        plan.apply(root)
    for client in map(named, plan.of):
        _report(plan, client.name, "Would set up the {} in" if dry_run else "Set up the {} in", "Already set up: {} in")
        for notice in plan.notices(client):
            say(f"{client.name:<15}{notice}")
    if not dry_run and any(edit.is_change for edit in plan.edits):
        say("Each client has Cairn from its next start. To check: cairn doctor")
        if root:
            _warn_of_commits(plan, root)
    return _finish(plan)


def _list(root: Path | None) -> None:
    from cairn.harness.clients import catalog, plan

    machine = catalog.Machine()
    for client in catalog.clients().values():
        state = "found" if client.is_present(machine) else "not found"
        state = "set up" if plan.has_entry(client, machine, root) else state
        paths = [str(edition.file("servers", machine, root)) for edition in client.editions(machine, root)]
        say(f"{client.name:<16}{state:<11}{'hooks' if client.events else '':<7}{', '.join(paths) or 'no project file'}")


def install(
    client: Name,
    project: InProject = False,
    hooks: Annotated[bool, typer.Option("--hooks", help="Also the hooks and the status line.")] = False,
    transcripts: Transcripts = None,
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="Use this server.")] = None,
    tools: Annotated[str | None, typer.Option(metavar="SET", help="cairn, knowmind or knowledgine.")] = None,
    dry_run: DryRun = False,
) -> None:
    """Add Cairn to a client's settings, with a short rule on when to use it. Nothing else in them changes.

    Example: cairn install claude-code --hooks
    """
    from cairn.contract import toolsets
    from cairn.harness.clients.entries import Wanted
    from cairn.harness.clients.plan import Plan

    root = _root(project)
    if client == "list":
        return _list(root)
    toolsets.chosen(tools, "--tools")
    address, env = (None, store_variables(root)) if url is None else (_address(url), {})
    wanted = Wanted(root, address, env, tools, transcripts, hooks or bool(transcripts))
    chosen = [(each, wanted) for each in _chosen(client, root)]
    raise typer.Exit(0 if wire(Plan.installing(chosen), root, dry_run) else 2)


def uninstall(client: Name, project: InProject = False, dry_run: DryRun = False) -> None:
    """Take Cairn's entry, hooks, status line and rule out of a client's settings. The store stays.

    Example: cairn uninstall all --project
    """
    from cairn.harness.clients.plan import Plan

    root = _root(project)
    if client == "list":
        return _list(root)
    plan = Plan.uninstalling(_chosen(client, root), root)
    if not dry_run:
        plan.apply(root)
    for name, edits in plan.of.items():
        if any(edit.is_change or edit.problem for edit in edits):
            _report(plan, name, "Would remove the {} from" if dry_run else "Removed the {} from", "No {} in")
        else:
            say(f"{name:<15}Nothing to remove")
    raise typer.Exit(0 if _finish(plan) else 2)


def setup(
    client: Annotated[str, typer.Option("--target", metavar="CLIENT", help="As for `install`.")] = "list",
    write: Annotated[bool, typer.Option("--write", help="Without it, this is a dry run.")] = False,
    path: Folder = None,
) -> None:
    """knowledgine's spelling of `install`. With --path, the client gets that folder's store.

    Example: cairn setup --target cursor --write
    """
    if path and (home := target.project_home(path.resolve())):
        os.environ["CAIRN_HOME"] = str(home)
    elif path:
        warn(f"{path} has no store of its own, so the client gets the usual one. `cairn init --project` makes one.")
    if not write:
        say("Nothing is written without --target CLIENT --write.")
    install(client, dry_run=not write)


def start(path: Folder = None) -> None:
    """knowledgine's spelling of `mcp --tools knowledgine`, for a folder.

    Example: cairn start --path ~/notes
    """
    if path:
        os.chdir(path)
        # The folder that was named comes before the one that the client is in.
        os.environ.pop("CLAUDE_PROJECT_DIR", None)
    serving.mcp("knowledgine")
