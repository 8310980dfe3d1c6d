"""Words that say what kind of news a sentence is. They decide only where the run shows no habit."""

import re

CHANGE = re.compile(
    r"(?i)\b(?:now|no longer|instead|actually|correction|alert|changed?|moved|relocated|updated?|transferred"
    r"|re(?:assign|schedul|rout|plac|nam|vis)ed|switched|raised|lowered|dropped)\b"
    r"|改为|改到|变为|变更|更新|移到|移至|现在|调整"
)
ENDING = re.compile(
    r"(?i)\b(?:cancell?ed|withdrawn|withdrew|revoked|expired|removed|deleted|closed|no longer|unavailable"
    r"|offline|out of (?:service|stock|order))\b|取消|撤回|过期|不再|停用"
)
DENIAL = re.compile(r"(?i)\W*(?:(?:is|was|are|does|has) ?n[o']t|no longer|not)(?: \w+){0,3}\W*|\s*不在\s*")
NOISE = re.compile(
    r"(?i)\b(?:telemetry|heartbeat|unrelated|irrelevant|noise|spam|debug|rumou?r)\b|无关|心跳|噪声"
)
FAILURE = re.compile(
    r"(?i)\b(?:error|fail(?:ed|ure|s)?|fatal|violat\w+|breach\w*|mismatch\w*|wrong|incorrect|missed|missing"
    r"|overdue|never|cannot|could not|unable|not found|refused|rejected|complain\w+|un(?:ful)?filled|lost)\b"
    r"|失败|错误|逾期|无法|未能|丢失|不存在"
)
