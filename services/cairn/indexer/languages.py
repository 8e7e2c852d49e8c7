"""Whether a model reads a text's language, by its vocabulary. An English model would spoil a German ranking."""

from collections import Counter

from tokenizers import CompiledTokenizer

from cairn.memory.text.terms import is_unspaced, script_of, tokens
from cairn.memory.text.words import language_of

# English models have 30,000 to 50,000 tokens.
_MULTILINGUAL_TOKENS = 100_000
# They also know a few hundred single letters of other scripts.
_SCRIPT_TOKENS = 1000
_WORDS_TO_JUDGE = 5


def _script(word: str) -> str:
    """Plain English letters are set apart from the rest of Latin."""
    letter = next((letter for letter in word if not letter.isascii() and letter.isalpha()), None)
    return "ASCII" if letter is None else "UNSPACED" if is_unspaced(letter) else script_of(letter)


class Languages:
    def __init__(self, tokenizer: CompiledTokenizer) -> None:
        self._tokenizer = tokenizer
        size = tokenizer.get_vocab_size()
        self._reads_all = size >= _MULTILINGUAL_TOKENS
        scripts = Counter(_script(tokenizer.decode([token])) for token in range(0 if self._reads_all else size))
        self._scripts = {script for script, count in scripts.items() if count >= _SCRIPT_TOKENS}

    def _is_in_pieces(self, word: str) -> bool:
        return len(self._tokenizer.encode(word, add_special_tokens=False, padding=None, truncation=None)) > 1

    def reads(self, text: str) -> bool:
        words = [word for word in tokens(text[:1000]) if word[0].isalpha()]
        if self._reads_all or not words:
            return True
        sizes: Counter[str] = Counter()
        for word in words:
            sizes[script if (script := _script(word)) != "LATIN" else "ASCII"] += len(word.encode())
        [(script, _)] = sizes.most_common(1)
        if script != "ASCII":
            return script in self._scripts
        if "LATIN" in self._scripts:
            return True
        if (language := language_of(words)) not in ("en", None):
            return False
        plain = [word for word in words if word.isalpha() and word[1:].islower()]
        # Without stop words to go by: an English sentence has some, and its words are mostly whole tokens.
        if language is None and not all(map(str.isascii, plain)):
            return False
        return len(plain) < _WORDS_TO_JUDGE or sum(map(self._is_in_pieces, plain)) <= 0.65 * len(plain)
