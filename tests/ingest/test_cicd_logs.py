"""Finding the failing part of a job's log."""

import tracemalloc
from itertools import chain, repeat

import pytest

from cairn.ingest.github.logs import failing_part
from tests.support.github import job_log


@pytest.mark.parametrize(
    "cause",
    [
        "ModuleNotFoundError: No module named 'yaml'",
        "E   assert 1 == 2",
        "error[E0308]: mismatched types",
        "src/a.ts(3,1): error TS2304: Cannot find name 'x'.",
        "main.c:3:1: fatal error: zlib.h: No such file or directory",
        "panic: runtime error: index out of range",
        "java.lang.NullPointerException",
        "Error [ERR_REQUIRE_ESM]: require() of ES Module",
        "run.sh: line 1: pnpm: command not found",
        "--- FAIL: TestTotal (0.00s)",
        "npm ERR! code ERESOLVE",
    ],
)
def test_the_error_is_found_far_above_the_end(cause):
    noise = ["test_error_handling PASSED", "Compiling thiserror v1.0", "0 errors"] * 100
    excerpt = failing_part([job_log(*noise, cause, "  at the next line", *noise, "make: *** [all] Error 1")])
    assert excerpt.error == cause
    assert excerpt.text.startswith(f"$ pytest\n…\n{cause}\n  at the next line\n")
    assert excerpt.text.count("\n") < 70


def test_an_annotation_says_most_and_the_last_lines_least():
    assert failing_part([job_log("Error: one", "##[error]Input required: token")]).error == "Input required: token"
    assert failing_part([job_log("a", "b", "c", "d")]).error == "b\nc\nd"
    assert failing_part([job_log()]).error == "Process completed with exit code 1."
    assert failing_part([]) == ("", "")


def test_noise_is_dropped_wherever_the_chunks_end():
    log = job_log(
        "##[group]Tests", "\x1b[1;31m10%\r100%\x1b[0m\x1b[K\0", "##[debug]x", "", "##[endgroup]", "##[warning]é"
    )
    expected = "$ pytest\n100%\né\nProcess completed with exit code 1."
    assert failing_part([log]).text == failing_part(iter(log)).text == expected


def test_an_error_that_was_allowed_to_pass_is_not_the_failure():
    steps = [job_log(f"Error: {hour}", command=f"step {hour}", at=f"2025-01-01T0{hour}:00:00") for hour in (1, 2, 3)]
    assert failing_part(steps, began="2025-01-01T02:00:00").error == "Error: 2"
    assert failing_part(steps).error == "Error: 1"
    assert failing_part(steps, began="2026-01-01T00:00:00").error == "Error: 3"


def test_a_log_with_no_marked_error_gives_its_last_step():
    log = job_log("waiting for the lock").replace("##[error]Process completed with exit code 1.", "")
    assert failing_part([log]).text == "$ pytest\nwaiting for the lock"


def test_memory_is_bounded_for_many_lines_and_for_one_long_one():
    many = (f"Error: case {number} {'x' * 900}\n" for number in range(5000))
    tracemalloc.start()
    excerpt = failing_part(chain(many, repeat("y" * 65536, 500), ["\n##[error]the end"]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (excerpt.error, peak < 1_000_000, len(excerpt.text) < 40_000) == ("the end", True, True)


def test_an_endless_log_is_given_up(monkeypatch):
    monkeypatch.setattr("cairn.ingest.github.logs._LOG_CHARS_MAX", 1000)
    assert failing_part(repeat("again\n")).text.endswith("too long to read.)")
