"""RFC 3161 replies: checking one, and keeping it as a pair of files that OpenSSL can check too."""

import hashlib
from pathlib import Path

from cryptography import x509
from rfc3161_client import PKIStatus, VerificationError, VerifierBuilder, decode_timestamp_response

from cairn.contract.errors import CairnError
from cairn.contract.times import format_time
from cairn.store.access_chain import Stamp
from cairn.store.files import replacing

Certificates = list[x509.Certificate]


class BadStamp(CairnError):
    """The message continues a sentence about the stamp."""


def load_certificates(file: str) -> Certificates:
    try:
        return x509.load_pem_x509_certificates(Path(file).read_bytes())
    except OSError as error:
        raise CairnError(f"Cannot read the authority's certificate {file}: {error.strerror}.") from None
    except ValueError:
        raise CairnError(f"{file} holds no certificate in PEM form.") from None


def checked_time(statement: str, reply: bytes, trusted: Certificates | None, nonce: int | None = None) -> int:
    """When the authority saw the statement. With nothing to trust, the signature is not looked at."""
    imprint = hashlib.sha256(statement.encode()).digest()
    try:
        response = decode_timestamp_response(reply)
        if response.status != PKIStatus.GRANTED:
            raise BadStamp(f"is a refusal ({' '.join(response.status_string) or f'status {response.status}'})")
        if response.tst_info.message_imprint.message != imprint:
            raise BadStamp("is for another statement")
        if nonce is not None and response.tst_info.nonce != nonce:
            raise BadStamp("answers another request: its nonce differs")
        if trusted:
            VerifierBuilder(roots=trusted).build().verify(response, imprint)
        return int(response.tst_info.gen_time.timestamp() * 1000)
    except VerificationError as error:
        raise BadStamp(f"is not signed under the given certificate ({error})") from None
    except ValueError:
        raise BadStamp("is not an RFC 3161 reply") from None


def write_out(folder: Path, workspace: str, stamps: list[Stamp]) -> int:
    """How many were new. A file that is there is never replaced: it may be the only honest copy."""
    written = 0
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for stamp in stamps:
            moment = format_time(stamp.at)[:19].replace(":", "").replace("-", "")
            name = f"{workspace}-{moment}Z-{hashlib.sha256(stamp.reply).hexdigest()[:8]}"
            written += not (folder / f"{name}.tsr").exists()
            for suffix, content in ((".json", stamp.statement.encode()), (".tsr", stamp.reply)):
                if not (path := folder / (name + suffix)).exists():
                    with replacing(path) as file:
                        file.write(content)
    except OSError as error:
        raise CairnError(f"Cannot write stamps to {folder}: {error.strerror}.") from None
    return written


def read_in(folder: Path) -> list[Stamp]:
    """Each file's name stands for its authority. The time is known only once it is checked."""
    if not (files := sorted(folder.glob("*.tsr"))):
        raise CairnError(f"{folder} is not a folder with .tsr files. `cairn anchor --out` writes them.")
    try:
        return [
            Stamp(0, file.name, file.with_suffix(".json").read_bytes().decode(errors="replace"), file.read_bytes())
            for file in files
        ]
    except OSError as error:
        raise CairnError(f"Cannot read {error.filename}: {error.strerror}. A stamp is two files.") from None
