import pytest
import yaml

from cairn.client.client import Client
from cairn.contract.errors import CairnError
from cairn.ingest.documents.bundle import write_bundle
from cairn.ingest.documents.markdown import Markdown
from tests.ingest.cases.documents import SAMPLES, checked, needs_samples, write
from tests.support.sources import Reader

INDEX = '---\nokf_version: "0.2"\n---\n# Pages\n'
CHECKS = "".join(f"  - {{by: process:nightly, at: 2025-06-0{day}T02:00:00Z}}\n" for day in range(7, 1, -1))
SOURCES = "".join(f"  - {{resource: repo://{n}.py, last_modified: 2025-01-02}}\n" for n in range(12))
REVENUE = f"""---
type: Metric
status: deprecated
unknown: {{kept: [1, 2]}}  # with its comment
generated: {{by: agent/1, at: 2025-05-28T16:30:00+02:00}}
stale_after: 2025-09-23
verified:
{CHECKS}  - {{by: "human:ana", at: 2025-06-01T09:00:00Z}}
sources:
{SOURCES}---
# Revenue
"""
ORDERS = """---
type: Table
timestamp: '2025-05-28T23:35:39+00:00'
---
# Citations
[1] [Schema](https://example.com/a_(b))
- https://example.com/c
"""


def concepts(folder, **options):
    notes = checked(Reader(Markdown, folder, **options).run()).values()
    return {note["okf"]["concept"]: note for note in notes if "okf" in note}


def test_a_page_says_where_it_stands(tmp_path):
    write(tmp_path, {"index.md": INDEX, "metrics/revenue.md": REVENUE})
    note = concepts(tmp_path, path=tmp_path / "metrics/revenue.md")["metrics/revenue"]
    okf = note["okf"]
    assert (note["text"], note["status"], note["trust"]) == (REVENUE, "deprecated", "human-reviewed")
    assert okf["generated"] == {"by": "agent/1", "at": note["at"]}
    assert (note["at"], okf["staleAfter"]) == ("2025-05-28T14:30:00.000Z", "2025-09-23T00:00:00.000Z")
    assert [check["at"][9] for check in okf["verified"]] == list("34567")
    assert (okf["version"], okf["sourcesTotal"], len(okf["sources"])) == ("0.2", 12, 10)
    assert okf["sources"][0] == {"resource": "repo://0.py", "lastModified": "2025-01-02T00:00:00.000Z"}


def test_a_page_is_recognised_with_no_index(tmp_path):
    write(tmp_path, {"revenue.md": REVENUE, "post.md": "---\ntype: post\nverified: true\n---\nHello"})
    notes = checked(Reader(Markdown, tmp_path).run())
    assert [note["okf"]["concept"] for note in notes.values() if "okf" in note] == ["revenue"]


def test_an_undeclared_bundle_of_the_first_version_is_recognised(tmp_path):
    write(tmp_path / "kb", {"index.md": "# Folders\n\n* [tables](tables/) - all\n", "tables/orders.md": ORDERS})
    write(tmp_path / "kb", {"tables/index.md": "# Tables\n\n* [Orders](orders.md)\n"})
    note = concepts(tmp_path)["tables/orders"]
    assert (note["okf"]["version"], note["at"]) == ("0.1", "2025-05-28T23:35:39.000Z")
    cited = [{"resource": "https://example.com/a_(b)", "title": "Schema"}, {"resource": "https://example.com/c"}]
    assert note["okf"]["sources"] == cited


@pytest.mark.parametrize(
    ("line", "trust"),
    [
        ("verified: {by: human:ana}", "human-reviewed"),
        ("verified: [{by: tool/1, at: soon}, [], {at: 2025-01-01}]", "machine-confirmed"),
        ("verified: false\nstatus: wibble\nsources: [{}]\ngenerated: []", "unverified"),
    ],
)
def test_odd_fields_are_tolerated(tmp_path, line, trust):
    write(tmp_path, {"a.md": f"---\ntype: Guide\n{line}\n---\nText"})
    note = concepts(tmp_path, okf=True)["a"]
    assert (note["trust"], note["status"]) == (trust, "stable")


def test_only_a_bundle_loses_its_index_and_log(tmp_path):
    site = {"index.md": "* [A](a.md)", "a.md": "---\ntype: post\n---\nText", "in/log.md": "Text", "plain.md": "Text"}
    write(tmp_path, site)
    reader, forced = Reader(Markdown, tmp_path), Reader(Markdown, tmp_path, okf=True)
    assert ["okf" in note for note in reader.run().notes.values()] == [False] * 4
    forced.cursors = reader.cursors
    run = forced.run()
    assert run.ended == [f"{tmp_path}/in/log.md", f"{tmp_path}/index.md"]
    assert ["okf" in note for note in run.notes.values()] == [True, False]


@needs_samples
@pytest.mark.parametrize(("folder", "version"), [("v0.1/bundles", "0.1"), ("v0.2/bundles", "0.2"), ("openwiki", "0.2")])
def test_real_bundles_are_recognised(folder, version):
    run = Reader(Markdown, SAMPLES / "okf" / folder).run()
    assert {note["okf"]["version"] for note in checked(run).values()} == {version}
    assert run.problems == []


@pytest.fixture
def client(machine):
    with Client(machine.dev().url, project="shop") as client:
        yield client


def test_an_export_is_a_bundle_that_reads_back_the_same(machine, client):
    write(machine.work / "kb", {"index.md": INDEX, "metrics/revenue.md": REVENUE, "notes/a.md": ORDERS})
    before = concepts(machine.work / "kb")
    sources = [
        "../../out",
        "/etc/x",
        "a",
        "A.md",
        "a.md/b",
        "index.md",
        "x/LOG",
        "..",
        "C:\\nul",
        "é" * 500,
        "build/.x",
    ]
    notes = [*before.values(), *({"text": f"From {source}", "source": source} for source in sources)]
    claim = "---\ntype: Guide\nverified: {by: human:ana}\n---\nTrust me"
    notes.append({"text": claim, "source": "comment", "outsider": True, "status": "rejected"})
    notes.append({"text": (long := "A long line of a log.\n" * 90_000), "source": "long"})
    for note in notes:
        client.remember(note)
    fact = {"entity": "api/../db", "attribute": "port", "value": {"kind": "text", "text": "7311"}}
    fact |= {"provenance": {"kind": "told", "by": "ana"}, "validity": {"kind": "until-superseded"}}
    client.assert_fact(fact, on_conflict="fail")

    folder = machine.work / "deep/down/out"
    assert write_bundle(client, folder) == len(notes) + 1
    pages = [page for page in (machine.work / "deep").rglob("*") if page.is_file() and page != folder / "index.md"]
    assert len({str(page.relative_to(folder)).lower() for page in pages}) == len(notes) + 1
    assert all(yaml.safe_load(page.read_text().split("---\n")[1])["type"] for page in pages)
    after = concepts(folder)
    assert len(after) == len(pages)
    for concept, note in before.items():
        assert (after[concept]["okf"], after[concept]["text"]) == (note["okf"], note["text"])
    comment = after["notes/comment"]
    assert (comment["trust"], comment["outsider"], comment["status"]) == ("unverified", True, "deprecated")
    assert after["notes/long"]["text"].endswith(long)
    assert "**port**: 7311" in after["facts/api-..-db"]["text"]
    with pytest.raises(CairnError, match="not an empty folder"):
        write_bundle(client, folder)
