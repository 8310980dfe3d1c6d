"""What a user's message says of the work before it: that it was wrong, that it was good, or nothing."""

import re
from functools import cache
from typing import Literal

from trajdebug.analysis.cues import lowered, without_code
from trajdebug.analysis.quotes import LONGEST_QUOTE, Quote, quote_around, quote_span

Sign = Literal["corrected", "interrupted", "rejected", "reverted", "failed_check", "broke_rule", "failed"]
"""What shows that an episode went wrong."""

_LONGEST_READ = 700
_ENOUGH = 2

# Each line of a pattern is one alternative.
_REFUSES = r"""
    ^\W*(?:(?:oh|uh|um|hm+|well|wait)\W+)?(?:no+|nope|nah)\b(?! (?:problem|worries|need|thanks|rush))
    ^不(?:对|是|行)
"""
_BLAMES = r"""
    ^\W*(?:wrong|incorrect|not (?:quite|really|that|like|there|what)|ugh|argh|stop(?! the))\b
    \b(?:that|this|it)(?:\S{0,2}s| is| was) (?:\w+ )?(?:wrong|incorrect|backwards)
    \b(?:that|this|it)(?:\S{0,2}s| is| was) (?:\w+ )?not (?:right|correct|it|true|how|where|the)\b
    \bnot what (?:i|we)\b|\bthe wrong \w|\bmakes no sense
    \bi (?:\w+ )?(?:said|told you|asked (?:you|for)|meant)\b
    \bi (?:didn'?t|did not|never) (?:ask|say|tell|want|mean)
    \bwhy (?:the \w+ )?(?:did|do|are|would|have)(?:n'?t)? (?:you|u)\b|\bwh(?:at|o) (?:are you doing|told you)
    \byou(?:'ve| have)? (?:\w+ly |just |also )?(?:forgot|missed|broke|ignored|skipped|misunderst|misread)
    \byou (?:messed|screwed|fucked|still|keep|never|made (?:it|that) up|should have|(?:were|are) supposed)
    \byou (?:did|have|are|were|should|must|can|do)(?:n'?t| ?not)\b(?! (?:need|have to))|\byou're not\b
    (?<!can )\b(?:revert|undo|roll back) (?:that|this|it|th[eo]se|your|what|all)|\bi (?:undid|reverted) your
    \b(?:put|change) (?:it|that|them) back|\b(?:we had|it was) before\b
    \bstop \w+ing\b|\bhow (?:many times|often do i)|\bare you (?:\w+ )?(?:kidding|serious|stupid|blind)
    \buse \S+,? (?:and )?(?:not|never) \S|\b(?:don'?t|do not|never) (?:do (?:that|this)|\w+ [^.\n]{0,40}again)
    \bstill (?:\w+ )?(?:fail|broken|wrong|not?\b|does ?n|is ?n|the same|see|get|happen|crash|miss|show)
    \bsame (?:error|problem|issue|result)|\b(?:didn'?t|did not) (?:work|help|fix|change)
    ^错了|我说过|不是我要|你忘了|还是不行|改回
"""
_SYMPTOM = r"""
    (?:n'?t| not| no longer) (?:seem to )?(?:work|compil|build|render|show|load|run|start|look|match|appear)
    \b(?:broken?|breaks|wrong|incorrect|crash\w*|fail(?:s|ed|ing)|missing|worse|regress\w+|garbled)\b
    \b(?:is|are|looks?|seems?) (?:\w+ )?(?:off|bad|weird|ugly|gone|too \w+)\b
    \b(?:i get|i got|getting|throws|gives) [^.\n]{0,30}(?:error|exception)|error: |nothing happens
    \b(?:remove|delete|drop|kill|get rid of) (?:this|that|those)\b
    \b(?:it|that|this|they) should(?:n'?t| not| be| have)\b|\b(?:is|are) now \w+er\b
"""
_DOUBTS = r"""
    ^\W*(?:wait|hold on|hm+|huh|dude|but)\b|(?<!\bi )\b(?:don'?t|do not|never|shouldn'?t|should not)\b
    \b(?:instead|should (?:be|have)|why (?:is|are|does|do)|still|revert|undo)\b|[?!]{2}|不要
"""
_SWEARS = r"\b(?:wtf|ffs|omf?g|fucking|damn\w*|bullshit|jesus)\b"
_OWN_DOING = r"""
    \b(?:on second thoughts?|changed my mind|never ?mind|scratch that|after all|i'?ve decided)\b
    \b(?:my (?:bad|mistake|fault)|i was wrong|i forgot|i gave you the wrong)\b
    ^\W*(?:actually,? (?:let'?s|i'?d|i (?:want|prefer|think))|sorry)
"""
_MOVES_ON = r"^\W*(?:next|new task|another|unrelated|separately)\b"
_POINTS_BACK = r"""
    ^\W*(?:\w+, )?(?:i think )?(?:it|its|that|this|these|they)\b|\w (?:now|anymore|no longer)\b|\byour\b
"""
_APPROVES = r"""
    ^\W*(?:\w+\W+)?(?:thanks|thank you|great|perfect|nice|excellent|awesome|lgtm|that's it)\b
    ^\W*(?:(?:ok|okay|yes|yep)\W+)?(?:good\W|looks (?:good|great)|(?:that |it )?work(?:s|ed)\b)
"""
_QUALIFIES = r"\b(?:but|except|however|not|no)\b"
_GOES_ON = r"^\W*(?:(?:ok|sorry|please)\W+)*(?:continue|go on|carry on|proceed|keep going)(?: please)?\W*$"


def correction_in(
    step: int, text: str, *, stopped: bool, asked: bool, changed: bool, same_subject: bool
) -> Quote | None:
    """The words in which a message corrects the agent. Plain blame is enough; weaker signs must add up.

    The flags describe the work before it: the user ``stopped`` it, the agent ended it with a question
    (``asked``), it ``changed`` something, and the message speaks of what it changed.
    """
    said = _prose(text)
    if _find(_OWN_DOING, said):
        return None
    refusal, symptom, doubt = (_find(cue, said) for cue in (_REFUSES, _SYMPTOM, _DOUBTS))
    # A fault in something that the agent has not touched is a new request.
    is_its_fault = changed and (same_subject or _find(_POINTS_BACK, said)) and not _find(_MOVES_ON, said)
    signs = [
        (_find(_BLAMES, said), _ENOUGH),
        (refusal, 0 if asked else _ENOUGH),
        (symptom, _ENOUGH if is_its_fault else 1),
        (doubt, 1),
        (_find(_SWEARS, said), 1),
    ]
    found = [(match, weight) for match, weight in signs if match and weight]
    if not found or sum(weight for _, weight in found) + stopped - bool(approves(text)) < _ENOUGH:
        return None
    # What is pasted around a remark, such as a log, is not part of it.
    start, end = min(match.span() for match, _ in found)
    opening, closing = text.rfind("\n\n", 0, start) + 1, (text + "\n\n").find("\n\n", end)
    if end - opening < LONGEST_QUOTE // 2 or closing - opening <= LONGEST_QUOTE:
        return quote_span(step, "text", text, opening, closing)
    return quote_around(step, "text", text, start, end)


def blames(text: str) -> bool:
    return bool(_find(_BLAMES, _prose(text)))


def is_retort(text: str) -> bool:
    """Whether a message is short, and a correction whatever came before it."""
    return len(text) <= LONGEST_QUOTE and (blames(text) or bool(_find(_REFUSES, _prose(text))))


def approves(text: str) -> bool:
    said = _prose(text)
    return bool(_find(_APPROVES, said)) and not _find(_QUALIFIES, said[:100])


def only_goes_on(text: str) -> bool:
    """Whether a message tells the agent to carry on, and no more."""
    return bool(_find(_GOES_ON, _prose(text)))


def _prose(text: str) -> str:
    return without_code(lowered(text[:_LONGEST_READ]))


def _find(cue: str, said: str) -> re.Match[str] | None:
    return _compiled(cue).search(said)


@cache
def _compiled(cue: str) -> re.Pattern[str]:
    return re.compile("|".join(line.strip() for line in cue.strip().splitlines()))
