"""Reads verdicts: whether a call failed, and whether a run passed."""

import re

from .records import Call, Outcome
from .values import Json, Object, as_number, as_object, as_text, as_word, decoded, dig, first

_EXIT_CODE = re.compile(
    r"(?:<returncode>|\bexit[ _]?(?:code|status)\b[\"']?\s?[:=]?|\breturn[ _]?code[\"']?\s?[:=]"
    r"|exited with code) ?(-?\d{1,5})\b",
    re.IGNORECASE,
)
_STATUS_LINE = re.compile(
    r"\s*+(?:(?:Chunk ID|Wall time|Command)[^\n]{0,200}\n){0,3}\[?"
    r"(?:<returncode>|exit[ _]?(?:code|status)|return[ _]?code"
    r"|(?:The )?(?:process|command|script)\b[^\n]{0,40}exit)",
    re.IGNORECASE,
)
_CLOSING_STATUS = re.compile(
    r"\[(?:The )?command (?:finished|completed) with exit code (-?\d{1,5})\.?\]", re.I
)
_ERROR_OPENING = re.compile(
    r"""\s*+(?:(?:Observation|OBSERVATION|Output|Code output):\s*+)?[\[<(*❌⚠️ ]{0,4}(?:
        Traceback\ \(most\ recent
      | (?i:(?:tool[ _]?(?:use_|call\ )?|api\ |http\ |fatal\ |validation\ |execution\ )?(?:error|exception)
            (?:\ ?[:：!\]>(]|\ -\ |\ \d{3}\b|\ code\b|\s*+$
              |\ (?:executing|calling|invoking|running|while|when|in\ |during|occurred|from|parsing|reading)))
      | (?:[\w.]{0,80}(?:Error|Exception))(?:[:(]|\s*+$)
      | (?i:fatal:|failed(?::|\ to\ |\s*+$)|failure:|an\ (?:unexpected\ )?error\ (?:has\ )?occurred
            |invalid\ (?:action|tool|format|input|argument|command|parameter)|unknown\ (?:tool|action|command)
            |permission\ denied|code\ execution\ failed|(?:command|request)\ (?:failed|timed\ out)
            |your\ proposed\ edit\ has\ introduced)
      | (?:HTTP(?:/[\d.]{1,3})?\ [45]\d\d\b|[45]\d\d\ (?:Client|Server)\ Error)
      | (?:[\w-]{1,30}\ )(?:[Ee]rror|failed):(?!\s*+[-\d])
      | \S{1,80}\ is\ not\ a\ valid\ tool
      | (?:/bin/)?(?:ba|z)?sh:\ [^\n]{0,200}(?:not\ found|No\ such\ file|denied|syntax\ error)
      | The\ last\ command\ <command>
      | (?:错误|异常|失败|报错)\ ?[:：\]】]|(?:执行|调用|请求|操作|查询)(?:失败|出错|超时)
    )""",
    re.VERBOSE,
)
_FAILED_WORDS = {
    "fail",
    "failed",
    "failure",
    "error",
    "incorrect",
    "unresolved",
    "false",
    "no",
    "wrong",
    "i",
    "失败",
}
_PASSED_WORDS = {"pass", "passed", "success", "succeeded", "correct", "resolved", "true", "yes", "c", "成功"}
_VERDICT_KEYS = ("outcome", "resolved", "is_correct", "correct", "passed", "success", "is_success", "reward")
_VERDICT_HOLDERS = ("reward_info", "report", "test_result", "result", "evaluation", "metadata", "info")


def result_failed(text: str) -> bool:
    """Whether a result opens as an error or states a non-zero exit code. "error" further in means nothing."""
    head = text[:600]
    if head.lstrip()[:1] == "{":
        return _failed_object(text)
    if _STATUS_LINE.match(head) and (code := _EXIT_CODE.search(head)):
        return int(code[1]) != 0
    if code := _CLOSING_STATUS.search(text[-400:]):
        return int(code[1]) != 0
    return bool(_ERROR_OPENING.match(head))


def give_result(call: Call, text: str, failed: bool | None = None) -> None:
    """``failed`` is the log's own flag. Where it has none, the text decides."""
    call.result = text
    call.error = call.error or (result_failed(text) if failed is None else failed)


def _failed_object(text: str) -> bool:
    if not any(word in text for word in ("rror", "code", "false", "False", "fail")):
        return False
    value = decoded(text)
    if isinstance(value, str) and len(value) < 10_000:
        from .syntax.pyrepr import from_repr

        value = from_repr(value)
    result = as_object(value)
    codes = ("exit_code", "exitCode", "returncode", "return_code")
    code = as_number(first({**as_object(result.get("metadata")), **result}, *codes))
    if code is not None:
        return code != 0
    # A record whose own status is "failed", such as a build that was looked up, is a sound result.
    flagged = result.get("success") is False or result.get("ok") is False or result.get("status") == "error"
    error = first(result, "error", "is_error", "isError", "Error")
    return flagged or (bool(error) and (error is True or isinstance(error, str | dict)))


def is_error_flag(value: Json) -> bool:
    """Whether an ``error`` field says that something went wrong."""
    return bool(value) and as_word(value).lower() not in ("false", "none", "null", "no", "0")


def error_text(value: Json) -> str:
    """The words of an ``error`` field, which may be an object around its ``message``."""
    return as_text(dig(value, "message") or value)


def verdict(value: Json) -> Outcome:
    """A flag, a word or a reward as an outcome. Partial credit is a failure.

    A score above 1 is on a scale that is not known. Of several named scores, one that fails decides.
    """
    if isinstance(value, dict):
        found = {verdict(score) for score in value.values()}
        return "failed" if "failed" in found else "passed" if "passed" in found else "unknown"
    if isinstance(value, bool):
        return "passed" if value else "failed"
    if (number := as_number(value)) is not None:
        return "failed" if number < 1 - 1e-6 else "passed" if number < 1 + 1e-6 else "unknown"
    word = as_word(value).strip().lower()
    return "passed" if word in _PASSED_WORDS else "failed" if word in _FAILED_WORDS else "unknown"


def outcome_of(wrapper: Object, otherwise: Outcome = "unknown") -> Outcome:
    """The verdict that a harness wrote beside a run. "Finished" and "submitted" are no verdicts."""
    holders = [as_object(wrapper.get(key)) for key in _VERDICT_HOLDERS]
    for holder in (wrapper, *holders, as_object(holders[2].get("report"))):
        for key in _VERDICT_KEYS:
            if not isinstance(score := holder.get(key, {}), dict) and (found := verdict(score)) != "unknown":
                return found
    words = {
        as_word(wrapper.get(key)).lower() for key in ("status", "result", "final_status", "final_outcome")
    }
    failed = wrapper.get("failed") is True or not words.isdisjoint(("failed", "failure"))
    return "failed" if failed else otherwise
