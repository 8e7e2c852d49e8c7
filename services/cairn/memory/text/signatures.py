"""An error's message without what differs from one run to the next."""

import re

# Stands where a path was, so that `no module PATH` is not the start of `no module express`.
_PATH = " _ "
_DAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),?[ ]+"
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_SUFFIX = "(?:ya?ml|json|toml|ini|cfg|conf|xml|csv|txt|md|log|lock|db|sql|sock|pid|tmp|py|[jt]sx?|go|rs|rb|java|sh)"
_TIMES_AND_HOSTS = re.compile(
    rf"""\b(?:{_DAY})?(?:{_MONTH}\ +\d|\d\d?\ {_MONTH}\b)
    | \b\d{{4}}-\d\d-\d\d(?:[T\ ][\d:.,]+(?:Z|[+-]\d\d:?\d\d)?)? | \b(?:UTC|GMT)\b
    | \b[0-9a-fA-F]{{8}}(?:-[0-9a-fA-F]{{4}}){{3}}-[0-9a-fA-F]{{12}}\b
    | \b0x[0-9a-fA-F]+\b | \b(?=[a-f]*\d)[0-9a-f]{{7,}}\b | \blocalhost\b""",
    re.VERBOSE,
)
_PLACES = re.compile(
    r"""\b[a-z][a-z0-9+]{1,12}://\S+
    | (?<![\w.@-])(?:[\w.-]+@)?[\w-]+(?:\.[\w-]+)+:[\w.-]+/[\w./-]+                # as scp and git write one
    | (?<=['"])(?:[A-Za-z]:\\|/)[^'"]+(?=['"])                                     # in quotes it may have spaces
    | (?<![\w@./\\-])(?:[A-Za-z]:|~|\.\.?)?(?:[/\\]+[\w.@~+-]+)+[/\\]?""",
    re.VERBOSE,
)
_RELATIVE = re.compile(rf"(?<![\w@.-])(?:[\w.@-]+(?:[/\\]+[\w.@~+-]+)+[/\\]?|[\w.-]+\.{_SUFFIX}\b(?!\())")
# In such a message, `lodash/fp` is a name.
_ABOUT_CODE = re.compile(r"module|class|package|import|resolve|crate", re.IGNORECASE)
_HOST = re.compile(r"(?<![\w.-])[\w-]+(?:\.[\w-]+)*(?=:\d{2,5}\b)")
# 404 and 503 have different fixes.
_STATUS = re.compile(r"(?:status(?: code)?|http\w*|response|returned)\W{1,3}([45]\d\d)\b", re.IGNORECASE)
_NUMBER = re.compile(r"(?<!\w)v?\d+(?:[.,:]\d+)*(?:[mnµu]?s|[mh]|[kKMGT]i?[Bb]?)?(?![A-Za-z_])")
_WORD = re.compile(r"\w+")
# These end every failing run, whatever went wrong.
_FILLER = """_ a and above aborting assert assertion assertionerror be build call can code command compilation complete
    completed due equal err errno error errors exception exit exited expected fail failed failure false fatal for found
    in is it job last log make more most non none not npm of on previous process recent returned run see status step
    test tests the this to traceback true was with zero"""
_SAYS_NOTHING = frozenset(_FILLER.split())


def plain(message: str) -> str:
    message = _PLACES.sub(_PATH, message)
    if not _ABOUT_CODE.search(_RELATIVE.sub(" ", message)):
        message = _RELATIVE.sub(_PATH, message)
    message = _HOST.sub(" ", _TIMES_AND_HOSTS.sub(" ", message))
    return _NUMBER.sub(" ", _STATUS.sub(lambda found: f"{found[0]} http{found[1]}", message))


def signature(message: str) -> str:
    """Of a message that is plain."""
    return " ".join(_WORD.findall(message.lower()))


def says_nothing(message: str) -> bool:
    """Of a message that is plain."""
    return _SAYS_NOTHING.issuperset(signature(message).split())
