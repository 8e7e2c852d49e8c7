"""A file's lines for a capture or a message: short, and never a credential."""

from cairn.checkout.evidence.source import Source

# A name on one line can be all that shows the next to be a credential.
_LINES_AROUND = 4


def without_secrets(text: str) -> str:
    # Imported late, because a hook that finds everything in place shows nothing.
    from cairn.contract.secrets import redact

    return redact(text)


def shorten(text: str, most: int) -> str:
    """For redacted text. Cutting it could leave what looks like a credential."""
    return text if len(text) <= most else without_secrets(text[: most - 1] + "…")


def shown(source: Source, first: int, last: int) -> str:
    """These lines, redacted as they would be within the file."""
    start = max(first - 1 - _LINES_AROUND, 0)
    # The middle of a private key looks like any other Base64.
    if (armour := source.data.find(b"-----BEGIN")) >= 0:
        start = min(start, source.data.count(b"\n", 0, armour))
    around = b"\n".join(source.lines[start : last + _LINES_AROUND]).decode()
    lines = [line.decode() for line in source.lines[first - 1 : last]]
    if (redacted := without_secrets(around)) != around:
        kept = set(redacted.split("\n"))
        lines = [line if line in kept else without_secrets(line) for line in lines]
        lines = [line if line in kept else "[REDACTED]" for line in lines]
    return without_secrets("\n".join(lines))
