"""Words that carry no topic. They are indexed, and a query leaves them out unless it has nothing else."""

from cairn.memory.text.terms import tokens

_LISTS = {
    "en": """a about above after again against all also am an and any anything are aren't as at be because been before
        being below between both but by can can't cannot could couldn't did didn't do does doesn't doing don't during
        each ever few for from had hadn't has hasn't have haven't having he he's her here hers herself him himself his
        how i i'd i'll i'm i've if in into is isn't it it's its itself just let's many may me might more most much
        must my myself no nor not of on once only onto or other our ours ourselves own please same shall she she's
        should shouldn't so some something such than that that's the their theirs them themselves then there there's
        these they they're this those through to too until upon us very was wasn't we we're we've were weren't what
        what's when where where's whether which while who who's whom whose why will with won't would wouldn't you
        you're you've your yours yourself""",
    "de": """aber als am an auch auf aus bei bis da das dass dem den der des die diese diesem diesen dieser dieses
        durch ein eine einem einen einer eines er es für gab gibt haben hat hatte hatten ich ihr ihre ihren ihrer im in
        ist kann können man mit muss nach nicht oder sein seine seinen seiner sich sie sind soll um und uns unser unter
        viel viele vom von vor wann war waren warum was welche welchem welchen welcher welches wem wen wenn wer werden
        wie wir wird wo wodurch wofür womit wurde wurden zu zum zur über""",
    "fr": """a au aux avec ce ces cette combien comment dans de des du elle en est et il ils je la le les leur mais ne
        nous on ont ou où par pas pour pourquoi quand que quel quelle quelles quels qui quoi sa se ses son sont sur un
        une vous y à était été être""",
    "es": """a al como con cuando cuál cuáles cuándo cuántas cuántos cómo de del donde dónde el en era es esta este
        está fue fueron ha hay la las le lo los no o para pero por que quién qué se son su sus un una y""",
    "it": """a al alla che chi come con cosa da dal dei del della delle di dove e gli ha i il in la le lo nel nella non
        per perché qual quale quali quando quanti si sono su un una è""",
    "pt": """a ao as com como da das de do dos e em foi na nas no nos não o onde os ou para por quais qual quando
        quantos que quem se seu sua são um uma é""",
    "nl": """aan als bij dat de die dit door een en er heeft het hoe ik in is met naar niet of om op te uit van voor
        waar waarom wanneer was wat we welke werd wie wordt zijn""",
    "ru": """а был была были было бы в во где для до его ее если за и из или к как какая какие какое какой каком когда
        кто ли мы на не но о об он она они от по почему при с сколько со то у что это я""",
}
_STOP_WORDS = {language: frozenset(words.split()) for language, words in _LISTS.items()}


def plain(token: str) -> str:
    return token.lower().replace("’", "'")


def language_of(found: list[str]) -> str | None:
    """By their stop words. One is enough for English only: `man page` and `os error` are English."""
    words = [plain(token) for token in found]
    votes = {language: sum(word in listed for word in words) for language, listed in _STOP_WORDS.items()}
    best = max(votes, key=votes.__getitem__)  # a tie goes to the first
    if votes[best] >= 2 or (votes[best] and not all(map(str.isascii, words))):
        return best
    return "en" if votes["en"] else None


def topical(text: str) -> list[str]:
    """The tokens that are no stop words of the text's language."""
    found = tokens(text)
    stop = _STOP_WORDS[language_of(found) or "en"]
    # Capitals mark a name or a keyword: US, IT, NOT.
    has_capitals = not text.isupper()
    return [word for word in found if plain(word) not in stop or (has_capitals and word[1:].isupper())]
