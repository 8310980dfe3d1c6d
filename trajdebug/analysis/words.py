"""Just enough language to tell whether two passages speak of the same thing."""

import re
from functools import lru_cache

_WORD = re.compile(r"[a-z]{3,}|\d{2,}")
_CHINESE_PAIR = re.compile(r"(?=([一-鿿]{2}))")
_ENDING = re.compile(
    r"(?:(?<=...)(?:lations?|ations?|ing|ied|ies|ed|es|ions?|ment)|(?<=..[^s])s|(?<=...)[ey])$"
)
_COMMON_WORDS = """
    the and for with that this these those from into onto are was were been being have has had not but you
    your our their its they them then than there here what which who whom when where how why will would can
    could should must may might shall please also any all each some more most other such only just about
    over under out per via now let use using does did done get got need needs make sure want like
"""
_COMMON = frozenset(_COMMON_WORDS.split())
_SMALL_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
NUMBER_WORDS = {word: number for number, word in enumerate(_SMALL_NUMBERS.split())}
NUMBER = r"\d[\d,]{0,20}(?:\.\d{1,12})?"
COUNT = rf"(?:\d{{1,6}}|{'|'.join(NUMBER_WORDS)})"

NEGATED = re.compile(
    r"\b(?:not|no|never|none|unable|cannot|fail\w*|unfortunately|without)\b|n't|[不没未无]|失败"
)
CONDITIONAL = re.compile(
    r"\b(?:if|unless|until|once|when|whether|except|before|after|otherwise|in case)\b|如果|除非|之前|是否|若"
)
UNREAL = re.compile(
    r"\b(?:will|would|should|could|can|may|might|must|need|needs|let's|let me|to (?:be|see|ensure|verify"
    r"|check))\b"
    r"|'ll\b|\?|将|需要|吗"
)


@lru_cache(maxsize=16384)
def stem(word: str) -> str:
    """One spelling for ``cancel``, ``cancelled`` and ``cancellation``."""
    root = _ENDING.sub("", word)
    return root[:-1] if len(root) > 3 and root[-1] == root[-2] else root


def stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


@lru_cache(maxsize=1024)
def topic_words(text: str) -> frozenset[str]:
    """The stems that carry a passage's meaning; for Chinese, its pairs of characters."""
    text = text.lower()
    stems = frozenset(map(stem, set(_WORD.findall(text)) - _COMMON))
    return stems if text.isascii() else stems.union(_CHINESE_PAIR.findall(text))


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """The share of words in common, from 0 to 1."""
    return 2 * len(first & second) / (len(first) + len(second)) if first and second else 0.0


def is_statement(sentence: str) -> bool:
    """Whether a lower-case sentence says that something is so, rather than denying, planning or asking."""
    return not (NEGATED.search(sentence) or CONDITIONAL.search(sentence) or UNREAL.search(sentence))


def to_number(written: str) -> float:
    return float(NUMBER_WORDS.get(written, written.replace(",", "")))


def shape(value: str) -> str:
    """What ``INV-17`` and ``INV-204`` have in common."""
    return re.sub(r"\d+", "0", value)
