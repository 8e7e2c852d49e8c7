"""What a short text is about, to tell whether two are about the same."""

import re

from cairn.memory.text.terms import is_unspaced, terms, terms_of
from cairn.memory.text.words import topical

_TERMS_MAX = 40
_OPENING_CHARS = 700
# A word of an unspaced script is two or three terms.
_UNSPACED_WORTH = 0.5
# Every problem and every fix has these.
_COMMON = frozenset(
    terms(
        """fix fixed problem issue error bug fail failure solution solve resolve cause work still now today yesterday
        get got see seen use make keep happen try finally also new add change set run time sometimes always never
        fehler lösung gelöst behoben ursache
        問題 解決策 原因 修正 エラー 発生 対応
        问题 解决 修复 错误 报错 出现 문제 해결 오류 에러 수정 발생"""
    )
)
# Endings and particles.
_is_grammar = re.compile(r".$|.?[\u3041-\u3096]|\d+$|.[은는이가을를의에로고다]$|니다|했습|습니").match


def topic(text: str) -> frozenset[str]:
    found = (term for word in topical(text[:_OPENING_CHARS]) for term in terms_of(word))
    kept = [term for term in dict.fromkeys(found) if term not in _COMMON and not _is_grammar(term)]
    return frozenset(kept[:_TERMS_MAX])


def worth(found: frozenset[str]) -> float:
    """About how many words the terms are."""
    return sum(_UNSPACED_WORTH if is_unspaced(term) else 1 for term in found)


def opening(text: str, most: int = _OPENING_CHARS) -> str:
    """Its start, cut at a line or a word."""
    text = re.sub(r"\n\s*\n", "\n", re.sub(r"<!--.*?-->", "", text[: 8 * most], flags=re.DOTALL)).strip()
    if len(text) <= most:
        return text
    cut = max(text.rfind("\n", most // 2, most), 0) or max(text.rfind(" ", most // 2, most), 0) or most
    return f"{text[:cut]} …"
