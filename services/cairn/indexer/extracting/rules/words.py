"""The English and German words by which sentences are read."""

import re
from typing import NamedTuple


class Verb(NamedTuple):
    pattern: str
    type: str
    # The classes of ends that the store does not know.
    origin: str
    target: str
    is_description: bool = False  # as in "is a Django app"


ADVERBS = "also|now|still|currently|already|mainly|only|itself|then|auch"
_IS = f"is (?:(?:{ADVERBS}) )?"
_SOME = r"(?:[a-z]+ ){0,3}?"
VERBS = [
    Verb(
        "(?:depends|relies) (?:up)?on|(?:talks|connects) to|communicates with|hängt vo[nm]"
        r"|(?:calls|queries)(?= (?:the |[A-Z`]|[\w-]+[.]|[\w-]+$))"
        f"|(?:sends|writes|publishes|pushes) (?!(?:the|a) response){_SOME}to"
        f"|(?:reads|fetches|gets|consumes|retrieves|pulls) {_SOME}from",
        "DEPENDS_ON",
        "Application",
        "Application",
    ),
    Verb(
        f"uses|makes use of|requires|(?:stores|keeps) {_SOME}in|nutzt|verwendet|benutzt"
        f"|{_IS}(?:using|(?:written|implemented) in|built (?:with|on top of|on|using|in|as)|(?:powered|backed) by"
        "|(?:deployed|hosted|implemented|managed|configured) (?:with|using|via))",
        "USES_TECHNOLOGY",
        "Application",
        "Technology",
    ),
    Verb("is(?= an? )", "USES_TECHNOLOGY", "Application", "Technology", True),
    Verb(f"{_IS}deployed (?:to|on|in)|runs [oi]n|läuft (?:auf|in)", "DEPLOYED_TO", "Application", "Container"),
    Verb(f"{_IS}hosted (?:on|in)", "HOSTED_ON", "Container", "Host"),
    Verb("integrates with", "INTEGRATES_WITH", "Application", "Application"),
    Verb(f"{_IS}part of|ist Teil von", "PART_OF", "Application", "Project"),
    Verb(f"works (?:for|at)|{_IS}employed by|arbeitet (?:für|bei)", "WORKS_FOR", "Person", "Organization"),
    Verb(f"works on|{_IS}working on|arbeitet an", "WORKS_ON", "Person", "Project"),
    Verb("maintains|develops|entwickelt", "DEVELOPS", "Person", "Application"),
    Verb("is a (?:client|customer) of|ist Kunde von", "CLIENT_OF", "Organization", "Organization"),
]
# "is a client of" must be tried before "is a".
VERBS.sort(key=lambda verb: verb.is_description)

# After a name, a label only says what it is, and a kind is part of it.
LABELS = "service|microservice|app|application|project|gem|library|package|plugin|tool|repo|repository"
KINDS = "API|api|server|worker|backend|frontend|cluster|adapter|pipeline|website|platform|dashboard|gateway|proxy"
PROGRAM = re.compile(r"\w (?:API|Service|Server|Manager|Store|Frontend)\b|[a-z]service$")
BULLET = re.compile(r"[\s>]*+(?:(?:[-*+]|\d+[.)]) ++)?")
OPENING = re.compile(
    r"[,:] | (?:and|und) |\b(?:[Bb]ecause|[Ss]ince|[Aa]s|[Ss]o|[Bb]ut|[Nn]ote that|Currently|Today|Now)(?<!such as) "
)
QUALITIES = re.compile(
    r"(?:(?:the|an?|its own|our|standard|local|shared|managed|hosted|single|separate|simple|small|persistent) ){0,3}+`?"
)
DESCRIBED = re.compile(rf"(?:-based)? (?:web )?(?:{LABELS}|server|program|API|module|framework)\b(?! (?:manager|for))")
# After a technology: something else that has its name.
OTHER = re.compile(r"['’]s|-(?!based)| (?:style|syntax|conventions?|terminology|[A-Z][a-z]+)\b")
# What may follow a whole name. Any other word would make it part of a longer phrase.
AFTER = re.compile(
    r"$|[,:)]| (?:[(–—-]|(?:and|for|to|as|in|on|at|with|via|through|over|which|because|but|so|since|by|from|under"
    r"|using|that|internally|directly|und|ab|für|als|zum|zur)\b)"
)
# After what seemed the last of a list, and begins the next clause.
CLAUSE = re.compile(r" (?!(?:as|plus|across)\b)(?:\w+s|are|can|will|do|have|nutzt|verwendet|läuft|hängt|arbeitet)\b")
ALTERNATIVE = re.compile(r"(?:, [\w.]+){0,4},? (?:or|oder)\b| (?:nicht|no (?:more|longer))\b")
DOUBT = re.compile(
    r"\b(?:not|no|never|nor|neither|would|might|maybe|perhaps|probably|suppose|imagine|say|assum\w+|ensure|check|until"
    r"|once|when|for example|e\.g|nicht|kein\w*|nie|vielleicht)\b|n['’]t\b",
    re.IGNORECASE,
)
CONDITION = re.compile(r"\b(?:if|unless|whether|only when|wenn|falls|ob)\b", re.IGNORECASE)
ABSTRACT = re.compile(r"(?:[ts]ion|ment|[ae]nce|ity|ness|ly|ung|[hk]eit)$")
# Words that begin no name: pronouns and their like, and nouns for a kind of thing.
_COMMON = """
    i we you he she it they this that these those there here which who what one ones each every all any some both
    another other others either none nobody everyone everybody someone anyone everything nothing something anything
    the a an my our your his her its their them us me him itself how why where and but so then also only just still
    now no not many most more much several such same new old first second last next current existing default main
    ich wir du er sie es ihr man das dies diese dieser dieses alle alles jeder niemand wer was answer approach
    behavior behaviour build case change choice class code command context cost data design example feature file fix
    function hardware issue job load method option order outcome output page plan price process project result
    script setup size speed step success system task test tests thing time timing tool usage value version way work
    app application service server library user users team people production staging integration local remote
    internal external underlying following above below whole entire real top third-party
"""
COMMON = frozenset(_COMMON.split())
