from tests.ingest.cases.case import Case


class GitCase(Case):
    source = "git-history"

    def __init__(self, machine):
        super().__init__(machine)
        machine.git("init", cwd=self.folder)
        # Without a remote its project would change with the first commit.
        machine.git("remote", "add", "origin", "https://example.com/acme/shop.git", cwd=self.folder)

    def add(self, text, day):
        (self.folder / f"{day}.py").write_text("pass\n")
        self.machine.git("add", ".", cwd=self.folder)
        self.machine.git("commit", "--cleanup=verbatim", "-m", text, f"--date={day}T12:00:00Z", cwd=self.folder)


CASES = [GitCase]
