from pathlib import Path

import pytest
from pydantic import TypeAdapter

from cairn.contract.notes import NoteDraft
from tests.ingest.cases.case import Case

SAMPLES = Path(__file__).parents[4] / "shared/data/samples"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the samples are not here")

_DRAFT = TypeAdapter(NoteDraft)


def write(folder, files):
    """Text or bytes, by path."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def checked(run):
    """Its notes, by source, once the contract has accepted each."""
    for note in run.notes.values():
        _DRAFT.validate_python(note)
    return run.notes


class MarkdownCase(Case):
    source = "markdown"

    def add(self, text, day):
        (self.folder / f"Note of {day}.md").write_text(f"---\ndate: {day}\n---\n{text}\n")


class ObsidianCase(MarkdownCase):
    source = "obsidian"

    def __init__(self, machine):
        super().__init__(machine)
        (self.folder / ".obsidian").mkdir()


CASES = [MarkdownCase, ObsidianCase]
