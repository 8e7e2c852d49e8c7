"""One completed attempt of a workflow run, as a note."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from cairn.contract.limits import NAME_CHARS_MAX
from cairn.contract.times import format_time
from cairn.ingest.documents.prose import fence_for
from cairn.ingest.github.answers import ApiError
from cairn.ingest.github.logs import Excerpt, failing_part
from cairn.ingest.github.notes import given, signed
from cairn.ingest.github.records import Malformed, moment, optional, required, text
from cairn.ingest.source import NOISE_CONFIDENCE, Item, Piece, Problem

if TYPE_CHECKING:
    from cairn.contract.notes import NoteDraft
    from cairn.ingest.github.api import Api

_RED = {"failure": "failed", "timed_out": "timed out", "startup_failure": "failed to start"}
_OUTCOMES = {"success": "passed", "cancelled": "was cancelled", "skipped": "was skipped", **_RED}
# The jobs of a matrix mostly fail alike.
_LOGS_MAX = 5


def _failed(records: list[Any]) -> list[Any]:
    return [record for record in records if text(record, "conclusion") in _RED]


def _source(address: str, run: Any, attempt: int) -> str:
    return f"{address}/actions/runs/{required(run, 'id', int)}" + (f"/attempts/{attempt}" if attempt > 1 else "")


def _outline(address: str, run: Any, attempt: int) -> NoteDraft:
    source = _source(address, run, attempt)
    workflow, branch = text(run, "name") or text(run, "path") or "Workflow", text(run, "head_branch")
    conclusion, sha, message = text(run, "conclusion"), text(run, "head_sha"), text(run, "head_commit.message")
    head = text(run, "head_repository.full_name").lower()
    title = f"{workflow} {_OUTCOMES.get(conclusion, f'ended ({conclusion})')}" + (f" on {branch}" if branch else "")
    subject = message.partition("\n")[0]
    note: NoteDraft = {
        "type": "ci-run",
        "source": source,
        "thread": f"{address}/actions/workflows/{required(run, 'workflow_id', int)}/{head}:{branch}"[:NAME_CHARS_MAX],
        "title": title,
        "text": f"{title} at {sha[:7]}" + (f": {subject}" if subject else "."),
        "at": format_time(moment(run, "run_started_at" if text(run, "run_started_at") else "created_at")),
        # A run has no author association, and anyone who can open a pull request writes its log and branch name.
        "outsider": True,
        "metadata": given(
            conclusion=conclusion,
            sha=sha,
            branch=branch,
            workflow=workflow,
            commitMessage=message,
            url=f"https://{source}",
        ),
    }
    if conclusion not in _RED:
        note["confidence"] = NOISE_CONFIDENCE
    actor = optional(run, "actor", dict)
    return signed(note, actor) if actor else note


class Runs:
    def __init__(self, api: Api) -> None:
        self._api, self._repository = api, api.repository
        self._needs_token, self._logs_gone = False, 0

    def read(self, run: Any, attempt: int) -> Generator[Item, None, bool]:
        """Returns whether another try would add nothing."""
        url = f"{self._repository.rest}/actions/runs/{required(run, 'id', int)}"
        if attempt < (optional(run, "run_attempt", int) or 1):
            try:
                run = self._api.get(f"{url}/attempts/{attempt}")
            except ApiError as error:
                yield Problem(_source(self._repository.address, run, attempt), str(error), not error.is_gone)
                return error.is_gone
        note = _outline(self._repository.address, run, attempt)
        problems: list[Problem] = []
        if text(run, "conclusion") in _RED:
            self._add_failures(note, self._failed_jobs(url, attempt, note["source"], problems), problems)
        yield Piece(note["source"], [note])
        yield from problems
        return not any(problem.is_failure for problem in problems)

    def _add_failures(self, note: NoteDraft, jobs: list[Any], problems: list[Problem]) -> None:
        headings, errors = [], []
        for index, job in enumerate(jobs):
            steps = _failed(optional(job, "steps", list) or [])
            where = " at step " + ", ".join(text(step, "name") for step in steps) if steps else ""
            headings.append(f"Job {text(job, 'name')} {_RED[text(job, 'conclusion')]}{where}")
            note["text"] += f"\n\n## {headings[-1]}"
            if index < _LOGS_MAX and (log := self._log(job, steps, note["source"], problems)) and log.text:
                fence = fence_for(log.text)
                note["text"] += f"\n\n{fence}\n{log.text}\n{fence}"
                errors.append(log.error)
        note["metadata"]["error"] = (errors or headings or [note["title"]])[0]

    def _failed_jobs(self, url: str, attempt: int, name: str, problems: list[Problem]) -> list[Any]:
        found = []
        try:
            for job in self._api.records(f"{url}/jobs?filter=all&per_page=100", "jobs"):
                if _failed([job]) and (optional(job, "run_attempt", int) or attempt) == attempt:
                    found.append(job)
        except ApiError as error:
            problems.append(Problem(f"{name} jobs", str(error), is_failure=not error.is_gone))
        except Malformed as error:
            problems.append(error.problem(f"{name} jobs"))
        return sorted(found, key=lambda job: required(job, "id", int))

    def _log(self, job: Any, steps: list[Any], name: str, problems: list[Problem]) -> Excerpt | None:
        if self._needs_token:
            return None
        is_timed = steps and text(steps[0], "started_at")
        began = format_time(moment(steps[0], "started_at"))[:19] if is_timed else ""
        url = f"{self._repository.rest}/actions/jobs/{required(job, 'id', int)}/logs"
        try:
            return self._api.download(url, partial(failing_part, began=began))
        except ApiError as error:
            if error.is_gone:
                self._logs_gone += 1
            elif error.status == 403 and self._api.is_anonymous:
                self._needs_token = True
            else:
                problems.append(error.problem(f"{name} log of {text(job, 'name')}"))
            return None

    def remarks(self) -> Iterator[Problem]:
        """What holds for many runs is said once."""
        name = f"{self._repository.address} job logs"
        if self._needs_token:
            yield Problem(name, "Not read: GitHub asks for a token for them. Set GITHUB_TOKEN.", is_failure=False)
        if self._logs_gone:
            cause = f"{self._logs_gone:,} expired or deleted; those runs name only their failed jobs and steps."
            yield Problem(name, cause, is_failure=False)
