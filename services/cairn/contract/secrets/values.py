"""Tell a credential from what is written in its place: a placeholder, a reference, code, or a description.

Callers pass a few hundred characters at most.
"""

import base64
import re

_STAND_IN = re.compile(
    r"""[$<{\[(%@*.…•~/\\!&=-]                                       # ${TOKEN}, <token>, %TOKEN%, ***, a path, a flag
    | \#\{ | \#[0-9a-f]{6}$                                          # an interpolation, a colour
    | [a-z][a-z0-9+]{0,20}:(?://|\\)                                 # where it is kept
    | (?:env|file|vault|ssm|arn|keychain|keyring|secrets?|projects|sha\d+)[:/] | (?:id|src|env|type)=
    | id_(?:rsa|ecdsa|ed25519) | [\w./-]+\.(?:pem|key|p8|p12|pfx|jks|json|ya?ml|toml|txt|env|gpg|asc|age)$
    | (?:your|my|the|some|example|sample|dummy|placeholder|insert|replace)[-_]
    | (?:change[-_]?me|redacted|password|passwd|pass|pwd?|secret|token|user(?:name)?|example|placeholder
        |true|false|none|null|undefined|required|optional|enabled|disabled|hidden|masked|unset|string
        |postgres|mysql|guest)$                                      # the last three: what public images ship with
    """,
    re.IGNORECASE | re.VERBOSE,
)
_ELIDED = re.compile(r"[-_](?:here|HERE)$|xxxx|XXXX|\*\*\*|\.\.\.$|…$|\$\{|\{\{")
# These begin like a placeholder or a path, but neither mixes so much.
_DISGUISED = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?:[@!*&%-][^%{}/]+|/(?=[^/]*[A-Z])[A-Za-z0-9+/]{39})")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+")
_CODE = re.compile(r"[A-Za-z_][\w.:]*[(\[<].*|[A-Za-z_]+\d?(?:(?:[?!]?\.|::|->)[A-Za-z_]+\d?)+!?")
# `ed25519.Ed25519PrivateKey`, `s3_token`: a type or a variable that is called after what it holds.
_CALLED_AFTER = re.compile(r"[A-Za-z_][\w.]*(?:(?:Key|Token|Secret)(?:Types?)?|_(?:key|token|secret|password))")
# Words, perhaps with a short number among them: `base64-encoded`, `1Password`, `prod/db-v2`, `30days`.
_TERMS = re.compile(
    r"\d{1,4}(?:-\d{1,4})?[a-z]*(?:-[a-z]+)*|(?:base|sha|[hre]s|aes|argon|pbkdf|oauth|ed|rsa|utf|u?int)-?\d+[a-z-]*"
    r"|[a-z_-]+(?:/[a-z_-]+\d{0,2})+|(?:[a-z]+[-_])+(?:v\d{1,2}|s3|k8s|ec2|auth0|oauth2)"
    r"|\d{4}-\d\d-\d\dT[\d:.]+Z?",
    re.IGNORECASE,
)
_IDENTIFIER = re.compile(
    r"[0-9a-f]{7,12}|[0-9a-f]{40}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|f-\d+", re.IGNORECASE
)
_LETTER = re.compile(r"[A-Za-z]")
_NOT_OF_WORDS = re.compile(r"[\d!@#$%^&*+]")
_HUMP = re.compile(r"[a-z][A-Z]")
_WELL_MIXED = re.compile(r"(?=(?:[^a-z]*+[a-z]){6})(?=(?:[^A-Z]*+[A-Z]){6})(?=(?:\D*+\d){2})[\w+/=-]+$")
_LOGIN = re.compile(rb"[!-9;-~]*:([!-~]+)")


def unpunctuated(value: str) -> str:
    return value.rstrip(".:?)]}>*")


def is_literal(value: str) -> bool:
    """The thing itself. Enough where nothing but a password can stand."""
    if _STAND_IN.match(value):
        return bool(_DISGUISED.fullmatch(value))
    return not (_ELIDED.search(value) or _VARIABLE.fullmatch(value) or _CODE.fullmatch(value))


def looks_made_up(value: str) -> bool:
    """A password or key, as opposed to a word that describes one."""
    if _ELIDED.search(value):
        return False
    value = unpunctuated(value)
    if len(value) < 6 or not value.isascii() or not _LETTER.search(value):
        return False
    # A last "!" after one lower-case word is punctuation.
    mixed = _NOT_OF_WORDS.search(value.removesuffix("!") if value.islower() else value)
    if not mixed and (len(value) < 20 or len(_HUMP.findall(value)) < len(value) // 6 + 2):
        return False
    return is_literal(value) and not _TERMS.fullmatch(value)


def looks_random(value: str) -> bool:
    """Long, with digits and both cases: no word, hash or UUID. For names that only may mean a credential."""
    return len(value) >= 24 and bool(_WELL_MIXED.match(unpunctuated(value))) and looks_made_up(value)


def is_identifier(value: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(value.rstrip(".)")))


def is_name_in_code(value: str) -> bool:
    return bool(_CALLED_AFTER.fullmatch(value.rstrip(".:)]")))


def is_encoded_login(value: str) -> bool:
    """Base64 of `user:password`."""
    try:
        login = _LOGIN.fullmatch(base64.b64decode(value + "=="))
    except ValueError:
        return False
    return login is not None and is_literal(login[1].decode())
