import pytest

from cairn.cli.brief_block import keep_block
from cairn.contract.errors import Rejected
from cairn.contract.injected import BRIEF_BEGIN, BRIEF_END
from tests.support.agents import call, over_stdio


@pytest.mark.anyio
async def test_a_repository_is_briefed_through_every_door(machine):
    shop = machine.repository("shop", "https://github.com/acme/shop")
    (shop / "web").mkdir()
    (shop / "web/package.json").write_text('{"scripts": {"test": "jest"}}')
    (shop / "Makefile").write_text("test:\n\tpytest\n")
    (rules := shop / "AGENTS.md").write_text("- Run `make test` first\n")
    machine.run("learn", cwd=shop)
    said = machine.run("brief", cwd=shop / "web").out
    assert said.index("make test` first") < said.index("= npm run test") < said.index("= make test")
    assert machine.json("brief", cwd=shop, CAIRN_INJECT="reviewed")["text"] == ""

    assert "Written" in machine.run("brief", "--write", "AGENTS.md", cwd=shop).out
    assert "Unchanged" in machine.run("brief", "--write", "../AGENTS.md", cwd=shop / "web").out
    assert (rules.read_text().count("first"), "= make test" in rules.read_text()) == (1, True)

    async with over_stdio(machine, shop) as agent:
        assert "first" not in (await call(agent, "cairn_brief", alreadyRead=["AGENTS.md"]))["text"]
        (shop / "Makefile").write_text("check:\n\tpytest\n")
        briefed = await call(agent, "cairn_brief", alreadyRead=["AGENTS.md"])
        assert ("stale] Run `make test` first" in briefed["text"], "toCheck" in briefed) == (True, False)
    machine.run("assert", "service:a", "port", "1", "--session", "writer", cwd=shop)
    machine.request({"kind": "brief", "context": {"session": "briefed"}}, cwd=shop)
    assert machine.json("undo", "writer", "--reason", "r", "--dry-run", cwd=shop)["shownTo"] == ["briefed"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        *(("\ufeff", name) for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le")),
        *(("", name) for name in ("utf-8", "cp1252", "utf-16-le", "utf-16-be")),
    ],
)
def test_the_rest_of_the_file_keeps_its_bytes(tmp_path, mark, encoding, newline):
    def saved(text):
        return (mark + text.replace("\n", newline)).encode(encoding, "xmlcharrefreplace")

    path, around = tmp_path / "AGENTS.md", f"# Café rules\n\n{BRIEF_BEGIN}\n{{}}{BRIEF_END}\n"
    path.write_bytes(saved("# Café rules\n"))
    assert (keep_block(path, "é\n日本"), keep_block(path, "é\n日本")) == (True, False)
    assert path.read_bytes() == saved(around.format("é\n日本\n"))
    path.write_bytes(saved(around.format("old\n") + "mine  "))
    assert keep_block(path, "")
    assert path.read_bytes() == saved(around.format("") + "mine  ")


@pytest.mark.parametrize("marks", [[BRIEF_BEGIN], [BRIEF_END], [BRIEF_END, BRIEF_BEGIN], [BRIEF_BEGIN, BRIEF_END] * 2])
def test_half_a_block_is_an_error(tmp_path, marks):
    (path := tmp_path / "AGENTS.md").write_text(text := "\nmine\n".join(["# Rules", *marks]))
    with pytest.raises(Rejected, match="on line 3"):
        keep_block(path, "brief")
    assert path.read_text() == text


def test_a_file_is_made_only_for_something_to_say_and_a_link_stays_one(tmp_path):
    (link := tmp_path / "CLAUDE.md").symlink_to(path := tmp_path / "AGENTS.md")
    assert (keep_block(link, ""), path.exists()) == (False, False)
    assert (keep_block(link, "brief"), link.is_symlink()) == (True, True)
    assert path.read_text() == f"{BRIEF_BEGIN}\nbrief\n{BRIEF_END}\n"
    with pytest.raises(Rejected, match="cannot be written"):
        keep_block(tmp_path, "brief")
