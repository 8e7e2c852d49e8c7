"""Credentials that show by their own form, or by their place in an address, a header or a command.

Every pattern begins with literal text, which `re` finds quickly, and each repeat is bounded or covers text that no
other attempt will cover. That keeps a scan linear.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from cairn.contract.secrets.extents import Sighting, compiled, key_end, login_end, token_end, value_end
from cairn.contract.secrets.values import is_encoded_login, is_literal, looks_made_up

_ALNUM = "[A-Za-z0-9]"
_URL_SAFE = "[A-Za-z0-9_-]"
_SQL_STRING = r"(')([^'\n]{1,256})'"
_HEADER = "an authorization header"
_COMMAND = "a password in a command"
_STRIPE = ("sk_live_", "sk_test_", "rk_live_", "rk_test_")
_MASKED = re.compile(r"x{12}|0{16}|your[-_]", re.IGNORECASE)
_WORDS = re.compile(r"[A-Za-z][a-z]*\d?(?:[-_][a-z]*\d?){3,}")


def _is_token(text: str) -> bool:
    return not (_MASKED.search(text) or _WORDS.fullmatch(text))


class Form(NamedTuple):
    what: str
    # Lower-case text that every match contains. Most requests hold none, and so meet no pattern.
    hint: str
    pattern: str
    # Judges the pattern's last group, or all of the match if it has none. An earlier group is an opening quote.
    holds: Callable[[str], bool] = _is_token
    any_case: bool = False
    end_in: Callable[[str, Sighting], int] = token_end
    # Whether the credential is all of the match, though only its last group is judged.
    is_whole: bool = False

    def sightings(self, text: str, lowered: str) -> Iterator[Sighting]:
        for match in compiled(self.pattern).finditer(lowered if self.any_case else text):
            start, end = match.span(match.lastindex or 0)
            if self.holds(text[start:end]):
                quote = next((mark for mark in match.groups()[:-1] if mark), "")
                yield Sighting(self.what, match.start() if self.is_whole else start, end, quote, self.end_in)


def _word(start: str) -> str:
    """Literal text at the start of a word. The look-behind comes second, to keep the fast search."""
    return rf"{re.escape(start)}(?<![A-Za-z0-9].{{{len(start)}}})"


def _token(what: str, start: str, rest: str) -> Form:
    return Form(what, start.lower(), _word(start) + rest)


def _option(command: str, flag: str, holds: Callable[[str], bool] = is_literal) -> Form:
    # Stops at the command's next mention, so that no text is scanned twice.
    between = rf"(?:(?!{command})[^\n|;&]){{0,300}}?"
    pattern = rf"""{command}{between} {flag}(["']?)([^\s"'`;]{{3,256}})"""
    return Form(_COMMAND, command, pattern, holds, end_in=value_end)


FORMS = (
    # The first line alone, in quotes or in a sentence, is talk about keys.
    Form(
        "a private key",
        "private key",
        r"-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
        r"""(?=[\r\n]|\\{1,4}[rn]|$|[\s"'+,]{0,40}[A-Za-z0-9+/]{20})""",
        bool,
        end_in=key_end,
    ),
    Form("a private key", "private-lines", r"Private-Lines: \d{1,3}\s{1,2}([A-Za-z0-9+/]{20})", end_in=key_end),
    _token("a private key", "AGE-SECRET-KEY-1", "[0-9A-Z]{50}"),
    _token("an AWS access key", "AKIA", f"[0-9A-Z]{{16}}(?!{_ALNUM})"),
    _token("an AWS access key", "ASIA", f"[0-9A-Z]{{16}}(?!{_ALNUM})"),
    Form("an Azure signature", "sig=", r"sig=(?<=[?&]sig=)([A-Za-z0-9%+/]{40,90}(?:%3[Dd]|=))"),
    *(Form("a GitHub token", f"gh{kind}_", f"gh{kind}_{_ALNUM}{{30}}") for kind in "pousr"),
    _token("a Cairn token", "cairn_", "[0-9a-f]{48}"),
    _token("a GitHub token", "github_pat_", r"\w{40}"),
    *(_token("a GitLab token", start, f"{_URL_SAFE}{{20}}") for start in ("glpat-", "glrt-", "gldt-")),
    _token("a Slack token", "xox", rf"[abceprs]-\d{_URL_SAFE}{{10,80}}"),
    _token("a Slack token", "xapp-", rf"\d{_URL_SAFE}{{10,80}}"),
    Form("a webhook address", "hooks.slack", r"hooks\.slack\.com/services/(T\w{1,20}/B\w{1,20}/\w{20})"),
    Form("a webhook address", "/webhooks/", rf"discord(?:app)?\.com/api/webhooks/(\d{{1,24}}/{_URL_SAFE}{{40}})"),
    _token("an API key", "sk-", f"(?:(?:ant|proj|svcacct|admin|or)-{_URL_SAFE}{{20,80}}|{_ALNUM}{{20,80}})"),
    *(_token("an API key", start, f"{_ALNUM}{{40}}") for start in ("gsk_", "xai-", "pplx-", "lin_api_", "ntn_")),
    *(Form("a Stripe key", start[1:], start + f"{_ALNUM}{{16}}") for start in _STRIPE),
    _token("a Stripe key", "whsec_", f"{_ALNUM}{{16}}"),
    _token("a Google credential", "AIza", f"{_URL_SAFE}{{35}}"),
    _token("a Google credential", "ya29.", f"{_URL_SAFE}{{30}}"),
    _token("a Google credential", "GOCSPX-", f"{_URL_SAFE}{{20}}"),
    _token("a registry token", "npm_", f"{_ALNUM}{{36}}"),
    _token("a registry token", "pypi-Ag", f"{_URL_SAFE}{{40}}"),
    _token("a registry token", "hf_", f"{_ALNUM}{{30}}"),
    _token("a registry token", "dckr_pat_", f"{_URL_SAFE}{{20}}"),
    _token("a service token", "SG.", rf"{_URL_SAFE}{{22}}\.{_URL_SAFE}{{40}}"),
    _token("a service token", "hvs.", f"{_URL_SAFE}{{24}}"),
    _token("a service token", "ATATT3", f"{_URL_SAFE}{{40}}"),
    *(_token("a service token", start, "[0-9a-f]{32}") for start in ("dop_v1_", "shpat_", "sbp_")),
    Form(
        "a JSON web token",
        ".eyj",
        rf"eyJ(?<!{_URL_SAFE}eyJ){_URL_SAFE}{{8,}}+\.eyJ{_URL_SAFE}{{8,}}+\.({_URL_SAFE}{{8,20}})",
        is_whole=True,
    ),
    Form(
        "a password in an address",
        "://",
        r"""://[^\s:/"',]{0,128}+:(?!\d{1,5}[,?#])([^\s/@"]{1,256}+)@[\w\[$]""",
        is_literal,
        end_in=login_end,
    ),
    Form(_HEADER, "bearer", _word("bearer") + r" ([\w.~+/=-]{12,256})", looks_made_up, any_case=True, end_in=value_end),
    Form(_HEADER, "basic ", r"basic ([a-z0-9+/]{8,256})", is_encoded_login, any_case=True, end_in=value_end),
    Form(
        _HEADER,
        "authorization",
        r"""authorization["']?[:=] ?["']?(?:(?:token|apikey|bot) )?([\w.~+/=-]{12,256})""",
        looks_made_up,
        any_case=True,
        end_in=value_end,
    ),
    Form(
        "a registry login",
        "auth",
        r"""auth(?:": ?"| ?= ?"?)([A-Za-z0-9+/]{8,256})""",
        is_encoded_login,
        end_in=value_end,
    ),
    Form(
        "a session cookie",
        "cookie:",
        r"cookie:(?:(?!cookie:)[^\n]){0,300}?(?:session|sessionid|sessid|sid)=([\w.%+/=-]{16,256})",
        looks_made_up,
        any_case=True,
        end_in=value_end,
    ),
    _option("curl", r"""(?:-u ?|--user[ =])(["']?)[^\s:]{0,64}+:"""),
    _option("mysql", "-p", lambda value: is_literal(value) and not value.replace(":", "").isdigit()),
    _option("sshpass", "-p ?"),
    _option("redis-cli", "-a "),
    _option(" login", "-p ", looks_made_up),
    # In lower case it is also English, unless it follows a quoted account.
    Form(_COMMAND, "identified ", rf"IDENTIFIED (?:WITH \w{{1,40}} )?BY {_SQL_STRING}", is_literal, end_in=value_end),
    Form(_COMMAND, "identified ", rf"' identified (?:with \w{{1,40}} )?by {_SQL_STRING}", is_literal, end_in=value_end),
)
