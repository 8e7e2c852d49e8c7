"""Recognise credentials by their form or by the name they are given to.

Randomness alone is never enough: commit hashes and UUIDs are what agents store all day.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

_PLACEHOLDER = re.compile(
    r"""^(?:[$<{\[(%@*.…•~/\\!&-])   # ${TOKEN}, <token>, {{ token }}, %TOKEN%, ***, a path, a flag
    | ^(?:[a-z][a-z0-9+]*://|(?:env|file|vault|ssm|arn|keychain|secrets?)[:/])   # where it is kept
    | ^(?:your|my|the|some|example|sample|dummy|placeholder|insert|replace)[-_]
    | ^(?:change[-_]?me|redacted|password|passwd|pass|secret|token|user(?:name)?|true|false|none|null|required)$
    | [-_]here$ | x{4} | \*{3} | \.{3}$ | …$ | \$\{""",
    re.IGNORECASE | re.VERBOSE,
)
# These look like placeholders by their first character, but no placeholder mixes so much.
_SYMBOL_LED = re.compile(r"[@!*&%-](?=.*[a-z])(?=.*[A-Z])(?=.*\d)[^%{}/]+")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+")
_CODE = re.compile(r"[A-Za-z_][\w.:]*[(\[].*|[A-Za-z_]+(?:\.[A-Za-z_]+)+")
# Words, perhaps with a short number among them: `base64-encoded`, `1Password`, `prod/db-v2`, `30days`.
_TERMS = re.compile(
    r"\d{1,4}[A-Za-z]?[a-z]*(?:-[a-z]+)*|(?:base|sha|[hre]s|aes|argon|pbkdf|oauth|ed)-?\d+[a-z-]*"
    r"|[a-z_-]+(?:/[a-z_-]+\d{0,2})+",
    re.IGNORECASE,
)
_IDENTIFIER = re.compile(r"[0-9a-f]{7,12}|[0-9a-f]{40}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_SECRET_NAME = (
    r"(?:passw(?:or)?d|passphrase|(?<=_)pass|(?<=_)pwd|secret|token"
    r"|(?:api|access|secret|private|signing|account|encryption)[._ -]?key)"
)
_VALUE = r"""(?P<quote>["']?)(?P<value>[^\s"'`,;]{1,256})"""


def _is_literal(value: str) -> bool:
    if _SYMBOL_LED.fullmatch(value):
        return True
    return not (_PLACEHOLDER.search(value) or _VARIABLE.fullmatch(value) or _CODE.fullmatch(value))


def _looks_made_up(value: str) -> bool:
    """A password or key, as opposed to a word that describes one."""
    value = value.rstrip(".:)]}")
    if len(value) < 6 or not value.isascii() or not _is_literal(value) or _TERMS.fullmatch(value):
        return False
    if re.search(r"[A-Za-z]", value) and re.search(r"[\d!@#$%^&*+]", value):
        return True
    return len(value) >= 20 and len(re.findall(r"[a-z][A-Z]", value)) >= len(value) // 6 + 2


def _given_to(name: str, value: str) -> bool:
    # A "token" is as often an id, and ids are hashes and UUIDs.
    if name.lower() == "token" and _IDENTIFIER.fullmatch(value.rstrip(".")):
        return False
    return _looks_made_up(value)


def _assigned(match: re.Match[str]) -> bool:
    name, value, quote = match["name"], match["value"], match["quote"]
    if "pass" in name.lower() and len(value) >= 6 and _is_literal(value):
        # Quotes, or PASSWORD=, leave no doubt that even a plain word is the password itself.
        quoted = bool(quote) and match.string.startswith(quote, match.end("value"))
        if quoted or value.isdigit() or (match["sign"] == "=" and name.isupper()):
            return True
    is_variable = name.isupper() or match.string.endswith(("_", "-"), 0, match.start())
    return _looks_made_up(value) if is_variable else _given_to(name, value)


def _literal(match: re.Match[str]) -> bool:
    return _is_literal(match["value"])


def _made_up(match: re.Match[str]) -> bool:
    return _looks_made_up(match["value"])


def _not_masked(match: re.Match[str]) -> bool:
    return not re.search(r"[xX]{12}|(?i:your[-_])", match[0])


class _Rule(NamedTuple):
    what: str
    # Lower-case text that every match contains. Most requests hold none, and so meet no pattern.
    hints: tuple[str, ...]
    pattern: str
    holds: Callable[[re.Match[str]], bool] = _not_masked


_START = r"(?<![A-Za-z0-9])"
_RULES = (
    _Rule("a private key", ("private key",), r"-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"),
    _Rule("a private key", ("age-secret",), r"AGE-SECRET-KEY-1[0-9A-Z]{50}"),
    _Rule("an AWS access key", ("akia", "asia"), _START + r"(?:AKIA|ASIA)[0-9A-Z]{16}(?![A-Za-z0-9])"),
    _Rule(
        "a GitHub token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        r"gh[pousr]_[A-Za-z0-9]{30,255}|github_pat_\w{40,255}",
    ),
    _Rule("a GitLab token", ("glpat-",), r"glpat-[\w-]{20}"),
    _Rule("a Slack token", ("xox", "xapp-"), _START + r"(?:xox[abeprs]|xapp)-\d[\w-]{10,80}"),
    _Rule(
        "a webhook address",
        ("hooks",),
        r"hooks\.slack\.com/services/T\w+/B\w+/\w{20}|discord(?:app)?\.com/api/webhooks/\d+/[\w-]{40}",
    ),
    _Rule("an API key", ("sk-",), _START + r"sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,80}|[A-Za-z0-9]{20,80})"),
    _Rule("a Stripe key", ("k_live_", "k_test_", "whsec_"), r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,99}"),
    _Rule("a Google credential", ("aiza", "ya29.", "gocspx-"), r"AIza[\w-]{35}|ya29\.[\w-]{30}|GOCSPX-[\w-]{20}"),
    _Rule(
        "a registry token",
        ("npm_", "pypi-", "hf_", "dckr_"),
        _START + r"(?:npm_[A-Za-z0-9]{36}|pypi-Ag[\w-]{40}|hf_[A-Za-z0-9]{30}|dckr_pat_[\w-]{20})",
    ),
    _Rule(
        "a service token",
        ("sg.", "hvs.", "dop_v1_", "shpat_"),
        _START + r"(?:SG\.[\w-]{22}\.[\w-]{40}|hvs\.[\w-]{24}|dop_v1_[0-9a-f]{64}|shpat_[0-9a-f]{32})",
    ),
    _Rule("a JSON web token", ("eyj",), r"(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8}"),
    _Rule("a password in an address", ("://",), r"://[^\s:/@]{0,128}:(?P<value>[^\s/@]{1,256})@[\w\[$]", _literal),
    _Rule(
        "an authorization header",
        ("bearer", "authorization"),
        r"(?i)(?:\bbearer|authorization[\"']?: ?[\"']?(?:basic|token)) (?P<value>[\w.~+/=-]{12,256})",
        _made_up,
    ),
    _Rule("a password in a command", ("curl",), r"\s(?:-u|--user)[ =][\"']?[^\s:]{1,128}:" + _VALUE, _made_up),
    _Rule("a password in a command", ("mysql",), r"mysql\w{0,8} [^\n|;&]{0,200}?(?<= )-p" + _VALUE, _made_up),
    _Rule("a password in a command", ("--",), rf"(?i)--[a-z-]{{0,24}}{_SECRET_NAME} {_VALUE}", _made_up),
    _Rule(
        "a password or key",
        ("pass", "pwd", "secret", "token", "key"),
        rf"(?i)(?P<name>{_SECRET_NAME})[\"']?(?P<sign>[ \t]{{0,8}}(?:=>|:=|[:=])[ \t]{{0,8}}| is:? )(?={_VALUE})",
        _assigned,
    ),
)
_BY_HINT = [(hint, rule) for rule in _RULES for hint in rule.hints]
_NAMED_SECRET = re.compile(rf"(?i)({_SECRET_NAME})$")


def find_secret(text: str) -> str | None:
    """What kind of credential the text holds, such as "a GitHub token"."""
    lowered = text.lower()
    for rule in dict.fromkeys([rule for hint, rule in _BY_HINT if hint in lowered]):
        if any(rule.holds(match) for match in re.finditer(rule.pattern, text)):
            return rule.what
    return None


def names_its_secret(attribute: str, text: str) -> bool:
    """Whether a fact such as `db.password = hunter2` gives the credential that it names."""
    name = _NAMED_SECRET.search(attribute)
    return name is not None and len(text.split()) == 1 and _given_to(name[1], text.strip())


def safe_to_quote(text: str) -> str:
    """A caller's own text for a message: short, printable, and never a credential."""
    if find_secret(text):
        return "(withheld)"
    return repr(text if len(text) <= 60 else text[:57] + "...")
