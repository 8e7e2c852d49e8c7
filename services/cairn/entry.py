"""The `cairn` command's way in. What an agent's client waits for is reached without the command line's imports."""


def main() -> None:
    from cairn.cli.main import main as command_line

    command_line()
