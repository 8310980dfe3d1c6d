"""Splits English and Chinese text into the terms that recall matches on."""

import re

from trajdebug.analysis.words import stem

_FUNCTION_WORDS = """a about above after again all already also am an and another any anything are around as
at be because been before being both but by can cannot could did didn do does doesn doing don done each
either else etc even few for from get got had has hasn have haven having he her here him his how i if in
instead into is isn it its just let ll may me might more most much must my no nor not now of off on once one
only or other our out over own per re same shall she should so some something such than that the their them
then there these they this those through to too two under until up upon us ve very was wasn we were what
when where whether which while who why will with within without won would yes yet you your"""
# Courtesies, and the words in which any request or any lesson is framed.
_FRAME_WORDS = """able actually agent ahead appreciate ask asked assist assistance call called calling couple
currently day good great hello help hey hi hope hoping id know like look looking make made need needed ok
okay please possible proceed really recent recently request right run see sorry step sure task thank thanks
think today tool trying use used user using want wanted way wondering"""
_STOP_WORDS = frozenset((_FUNCTION_WORDS + " " + _FRAME_WORDS).split())
# Chinese has no spaces: it is cut at function words, and the rest is read as overlapping pairs.
_CHINESE_BREAK = re.compile(
    "你好|您好|谢谢|麻烦|请问|帮我|帮忙|一下|一个|我们|我想|我要|需要|可以|能否|能不能|是否|什么|怎么|如何|这个|那个|然后|已经"
    "|[的了吗呢吧啊我你您他她它请把被和与或是在给这那很也都就]"
)
_WORD = re.compile(r"[^\W\d_\u3040-\u30ff\u3400-\u9fff]{2,40}|[\u3040-\u30ff\u3400-\u9fff]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SLOT = re.compile(r"</?[\w ]{1,40}>|\[masked [\w -]{1,20}\]")


def is_pair(term: str) -> bool:
    """Whether a term is in a script without spaces, which is read two characters at a time."""
    return "\u3040" <= term[0] <= "\u9fff"


def terms_of(text: str) -> set[str]:
    """The meaningful words of a text, stemmed. Numbers, tags and placeholders are left out."""
    found: set[str] = set()
    for word in set(_WORD.findall(_CAMEL.sub(" ", _SLOT.sub(" ", text)).casefold())):
        if is_pair(word):
            for piece in _CHINESE_BREAK.split(word):
                found.update(piece[start : start + 2] for start in range(len(piece) - 1))
        elif word not in _STOP_WORDS:
            found.add(stem(word))
    return found
