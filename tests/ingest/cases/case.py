"""What the shared suite needs of each source. Every module here lists its own in `CASES`."""


class Case:
    source = ""

    def __init__(self, machine):
        self.machine = machine
        # Where its files are, if it has any. The suite checks that none is modified.
        self.folder = machine.work / self.source
        self.folder.mkdir()
        self.arguments = ["--path", self.folder]
        self.env = {}

    def add(self, text, day):
        """One more thing for the source to find, which says `text` (it may have several lines) and is from that day.

        `day` is like 2025-03-04. Each call has a later one, and comes after all that was added before.
        """
        raise NotImplementedError

    def close(self):
        pass
