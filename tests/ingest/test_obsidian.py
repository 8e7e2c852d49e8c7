import pytest

from cairn.ingest.documents.obsidian import Obsidian
from tests.ingest.cases.documents import SAMPLES, checked, needs_samples, write
from tests.support.sources import Reader


@pytest.fixture
def vault(machine):
    folder = machine.repository("shop") / "vault"
    write(folder, {".obsidian/app.json": "{}"})
    return folder


def test_it_fits_a_vault(vault):
    assert Obsidian.fits(vault)
    assert not Obsidian.fits(vault.parent)


def test_a_note_has_its_name_aliases_and_tags(vault):
    header = "---\ntitle: Other\naliases: [CD, Ship it]\ntags: [Ops]\nauthor: '[[Ana]]'\n---\n"
    body = "#ops and #ci/nightly, #日本語。 #123 a#b http://x/#y [[A #b]] `#code` %%\n#hidden\n%%\n# H\n```\n#if\n```"
    write(vault, {"Deploy.md": header + body})
    note = checked(Reader(Obsidian, vault).run())["vault/Deploy.md"]
    assert (note["title"], note["author"], note["tags"]) == ("Deploy", "Ana", ["Ops", "ci/nightly", "日本語"])
    assert note["metadata"]["aliases"] == "CD\nShip it"


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("[[café]]", "far/away/Café.md"),
        ("![[Café#Menu#^block|label]]", "far/away/Café.md"),
        ("| [[away/Café.md\\|label]] |", "far/away/Café.md"),
        ("[label](../far/away/Caf%C3%A9.md#Menu)", "far/away/Café.md"),
        ("---\nup: '[[Café]]'\n---", "far/away/Café.md"),
        ("[[Twin]]", "near/Twin.md"),
        ("[[far/Twin]]", "far/Twin.md"),
        ("[[v1.2]]", "v1.2.md"),
        ("[[#Heading]] ![[photo.PNG]] [site](https://example.com/a.md)", None),
        ("`[[Twin]]` ``a ` [[Twin]]`` %% [[Twin]] %%\n~~~\n[[ -f Twin ]]\n~~~", None),
    ],
)
def test_a_link_leads_to_the_source_of_its_target(vault, link, target):
    write(vault, dict.fromkeys(["far/away/Café.md", "far/Twin.md", "near/Twin.md", "v1.2.md"], "text"))
    write(vault, {"near/A.md": link})
    metadata = checked(Reader(Obsidian, vault).run())["vault/near/A.md"]["metadata"]
    assert (metadata.get("links"), metadata.get("unresolvedLinks")) == (target and f"vault/{target}", None)


def test_links_follow_their_targets_as_they_come_and_move(vault):
    write(vault, {"A.md": "[[Later]]", "B.md": "[[A]]"})
    reader = Reader(Obsidian, vault)
    assert reader.run().notes["vault/A.md"]["metadata"] == {"unresolvedLinks": "Later"}
    write(vault, {"in/Later.md": "text"})
    notes = reader.run().notes
    assert set(notes) == {"vault/A.md", "vault/in/Later.md"}
    assert notes["vault/A.md"]["metadata"] == {"links": "vault/in/Later.md"}
    (vault / "in").rename(vault / "out")
    assert reader.run().notes["vault/A.md"]["metadata"] == {"links": "vault/out/Later.md"}
    assert reader.run() == ([], [])


@needs_samples
def test_a_real_vault_is_read_with_its_templates():
    run = Reader(Obsidian, SAMPLES / "obsidian/kepano").run()
    film = next(note for note in checked(run).values() if note["title"] == "Blade Runner")
    assert "Categories/Movies.md" in film["metadata"]["links"]
    assert sum("front matter is broken" in problem.cause for problem in run.problems) == 28
    assert not any(problem.is_failure for problem in run.problems)
