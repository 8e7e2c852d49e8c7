"""A server's log."""

import logging

from cairn.service.settings import Settings


def log_to_stderr(settings: Settings) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s", level=logging.WARNING)
    logging.getLogger("cairn").setLevel(logging.INFO)
