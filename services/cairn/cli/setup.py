"""`cairn init`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cairn.checkout.project import find_project, repository_root
from cairn.cli import installing, learning
from cairn.cli.options import client_for
from cairn.cli.output import say, warn
from cairn.client import target, teams
from cairn.client.target import HOME_NAME, Remote
from cairn.contract.errors import CairnError, Rejected, Unreachable
from cairn.harness import servers
from cairn.store.paths import StorePaths

if TYPE_CHECKING:
    from cairn.harness.clients.plan import Plan

_NEXT = 'Next: cairn assert repo:acme/shop test.command "make test", then cairn recall'
# A project is often opened by a colleague's client, which this machine does not have.
_ALWAYS_IN_A_PROJECT = ("claude-code", "cursor")
_DEMO_TOUR = (
    "recall --project {project}",
    "history repo:demo/shop test.command --project {project}",
    'search "how do we roll back a deploy"',
    'lessons "OSError: [Errno 48] Address already in use"',
    "lessons --project {project}",
    'related "demo checkout" --hops 2',
)


def _fetch_model(is_asked_for: bool) -> None:
    from cairn.indexer import hub
    from cairn.service.settings import load_settings

    settings = load_settings()
    if is_asked_for and not settings.semantic:
        warn("CAIRN_SEMANTIC is off, so search uses keywords until you unset it.")
    try:
        if settings.semantic and hub.on_disk(settings.model) is None:
            say(f"Fetching the model {settings.model}, for semantic search")
            hub.fetch(settings.model, show_progress=True)
    except hub.ModelError as error:
        warn(f"{error} Search uses keywords until the server has the model. CAIRN_SEMANTIC=off does without one.")


def _create(paths: StorePaths) -> None:
    from cairn.client.launcher import take_over
    from cairn.memory.maintenance import open_current
    from cairn.store import lock

    existed = paths.main.exists()
    if lock.holder(paths) is None:
        with take_over(paths, lock.Role.MAINTENANCE):
            open_current(paths.main).close()
    say(f"{'Using' if existed else 'Created'} the store {paths.main}")


def _plan(root: Path | None, env: dict[str, str], transcripts: bool | None) -> "Plan":
    from cairn.harness.clients import catalog
    from cairn.harness.clients.entries import Wanted
    from cairn.harness.clients.plan import Plan

    wanted = {name: Wanted(root, env=env, rule=False) for name in _ALWAYS_IN_A_PROJECT if root}
    for client in catalog.present(catalog.Machine()):
        wanted[client.name] = Wanted(root, env=env, transcripts=transcripts, hooks=True)
    return Plan.installing([(catalog.named(name), each) for name, each in wanted.items()])


def _wire_user(transcripts: bool | None) -> None:
    if (plan := _plan(None, installing.store_variables(None), transcripts)).of:
        installing.wire(plan, None)
    else:
        say("No agent client was found. To set one up anyway: cairn install CLIENT --hooks")


def _init_project(clients: bool, transcripts: bool | None) -> None:
    here = Path.cwd()
    root = repository_root(here) or here
    # A linked worktree shares the store of its main worktree.
    main = target.main_worktree(root)
    home = (main if main and not (root / HOME_NAME).is_dir() else root) / HOME_NAME
    plan = _plan(root, {"CAIRN_HOME": str(home)}, transcripts) if clients else None
    for edit in [plan.of[name][0] for name in _ALWAYS_IN_A_PROJECT] if plan else ():
        if edit.problem:
            raise CairnError(
                f"Cannot add Cairn to {edit.path}: {edit.problem}. Nothing was changed; mend it and retry."
            )
    _create(paths := StorePaths.in_home(home))
    # From inside, so that the repository's own .gitignore stays as it is.
    if not (ignore := home / ".gitignore").exists():
        ignore.write_text("*\n")
    if plan:
        installing.wire(plan, root)
    if not (target.variable("CAIRN_PROJECT") or find_project(root)):
        warn("This folder has no git remote or commit yet, so facts stored now belong to no project.")
    if team := teams.membership():
        warn(f"This repository has joined {team.url}, which comes before its own store until `cairn leave`.")
    elif target.find_target() != paths:
        warn("CAIRN_URL, CAIRN_DB_PATH or CAIRN_HOME is set, so commands in this shell use another store.")


def _running_server(paths: StorePaths) -> tuple[str, str] | None:
    """The address and version of a server on the usual port, unless it serves this very store."""
    from cairn.service.settings import load_settings
    from cairn.store import lock

    port = load_settings().port
    url, holder = f"http://127.0.0.1:{port}", lock.holder(paths)
    if not port or (holder and holder.url == url):
        return None
    try:
        return url, servers.server_version(url)
    except Unreachable:
        return None


def _wants_token(server: Remote) -> bool:
    """Whether it refuses what this user has. One from before tokens does not know the question."""
    from cairn.harness import joining

    try:
        joining.identity(server)
    except Rejected as rejection:
        return rejection.code == "unauthorized"
    return False


def _require_access(server: Remote) -> None:
    if _wants_token(server):
        raise CairnError(f"{server.url} wants a valid token. Save yours with `cairn login {server.url}`, and retry.")


def _tell_of_team() -> None:
    from cairn.harness import joining

    if team := teams.membership():
        say(f"This repository has joined {joining.described(team)}.")
    if invitation := joining.invitation(Path.cwd().resolve()):
        say(invitation)


def _offer(url: str, version: str, yes: bool) -> bool:
    say(f"A Cairn server ({version}) is running at {url}, with a store of its own.")
    # It was found, not named, so it is sent no token.
    if _wants_token(Remote(url)):
        say(f"It wants a token, so clients will NOT see what it holds. To use it in a repository: cairn join {url}")
        return False
    if yes or (sys.stdin.isatty() and typer.confirm("Use it for this user's clients?", default=True)):
        return True
    say(f"Clients will NOT see what that server holds. To use it instead: cairn init --server {url}")
    return False


def _use_server(url: str) -> None:
    servers.save_server(url)
    say(f"Clients now use the server {url}. To go back to a store on this machine: cairn init --local")
    found = target.find_target()
    if not isinstance(found, Remote) or found.url != url:
        warn(f"Here, {found.url if isinstance(found, Remote) else found.main} still comes first; see docs/settings.md.")
    elif (own := StorePaths.in_home(target.user_home()).main).exists():
        say(f"What {own} holds stays there.")


def _init_user(server: str | None, local: bool, yes: bool) -> None:
    if server is not None:
        servers.server_version(server)
        _require_access(target.remote(server))
        return _use_server(server.rstrip("/"))
    if local:
        servers.forget_server()
    found = target.find_target()
    if isinstance(found, Remote):
        say(f"Clients use the server {found.url} ({servers.server_version(found.url)}).")
        return _require_access(found)
    if not local and (running := _running_server(found)) and _offer(*running, yes):
        return _use_server(running[0])
    return _create(found)


def _load_demo() -> None:
    from cairn.harness import demo

    with client_for(False, demo.PROJECT, demo.SESSION) as client:
        say(f"{'Loaded' if demo.load(client) else 'Already loaded:'} the demo project {demo.PROJECT}. Try:")
    for command in _DEMO_TOUR:
        say(f"  cairn {command.format(project=demo.PROJECT)}")
    say(f"To remove it: cairn undo {demo.SESSION} --reason done")


def _learn_repository() -> bool:
    """Whether it has anything to recall. The store is ready by now, so a failure is only a warning."""
    root = repository_root(Path.cwd())
    try:
        if not root or not (target.variable("CAIRN_PROJECT") or find_project(root)):
            return False
        return bool(learning.run(is_brief=True).changes)
    except (CairnError, OSError) as error:
        warn(f"The store is ready, but this repository was not learnt. {error} To try again: cairn learn")
        return False


def _learn_from(folder: Path) -> int:
    from cairn.cli import feeding

    status = feeding.Feeding.begin().once(feeding.fitting(folder, None))
    say('Next: cairn search "WORDS", cairn lessons, and cairn sync --all to refresh')
    return status


def init(
    project: Annotated[
        bool, typer.Option("--project", help="A store in this repository, for its MCP clients.")
    ] = False,
    server: Annotated[str | None, typer.Option(metavar="URL", help="Use this server from now on.")] = None,
    local: Annotated[bool, typer.Option("--local", help="Use a store on this machine, whatever is running.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Use a server that is found, without asking.")] = False,
    path: Annotated[
        Path | None, typer.Option(metavar="DIR", exists=True, help="Also learn from this folder, as `sync` does.")
    ] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Also load a small invented project.")] = False,
    clients: Annotated[bool, typer.Option(help="Set up the agent clients that are found, with their hooks.")] = True,
    transcripts: installing.Transcripts = None,
    semantic: Annotated[bool, typer.Option("--semantic", help="Search by meaning, as is the default.")] = False,
) -> None:
    """Create a store or choose a running server, and set up your clients. In a repository, also `learn` it.

    Example: cairn init --project
    """
    if project + local + (server is not None) > 1:
        raise typer.BadParameter("choose one.", param_hint="--project, --server, --local")
    _tell_of_team()
    if project:
        _init_project(clients, transcripts)
    else:
        _init_user(server, local, yes)
        if clients:
            _wire_user(transcripts)
    # After the rest, so that interrupting a slow download leaves nothing else undone.
    if project or (server is None and not isinstance(target.find_target(), Remote)):
        _fetch_model(semantic)
    if demo:
        _load_demo()
    has_learnt = not demo and _learn_repository()
    if path:
        raise typer.Exit(_learn_from(path))
    if not demo:
        say("Next: cairn recall, and cairn check after a change" if has_learnt else _NEXT)
