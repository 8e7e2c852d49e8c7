from datetime import datetime

from tests.ingest.cases.case import Case
from tests.support.github import REPO, FakeGitHub, job_log


class HubCase(Case):
    def __init__(self, machine):
        super().__init__(machine)
        self.hub = FakeGitHub()
        self.arguments = ["--repo", REPO]
        self.env = self.hub.env

    def add(self, text, day):
        self.hub.now = datetime.fromisoformat(f"{day}T12:00:00Z")
        self.publish(text)

    def close(self):
        self.hub.close()


class GitHubCase(HubCase):
    source = "github"

    def publish(self, text):
        self.hub.issue("A report", text)


class ActionsCase(HubCase):
    source = "cicd"

    def publish(self, text):
        self.hub.run("failure", job_log(*text.split("\n")))


CASES = [GitHubCase, ActionsCase]
