"""A session is put to the model in another way: it finds the user's corrections, in any language."""

from trajdebug.analysis.episodes import Said
from trajdebug.diagnosis.judge.case import Case
from trajdebug.diagnosis.judge.evidence import checked
from trajdebug.diagnosis.judge.questions import Question
from trajdebug.diagnosis.judge.snapping import snap
from trajdebug.diagnosis.judge.verdict import PROMPTS_VERSION
from trajdebug.diagnosis.pipeline import diagnose_with
from trajdebug.diagnosis.records import Diagnosis, Episode
from trajdebug.ingest import Record
from trajdebug.text import count

_TOKENS_AN_EPISODE = 1200
_EPISODES_A_QUESTION = 25


class Remark(Record):
    step: int
    quote: str
    critical: int | None = None
    why: str = ""


class Remarks(Record):
    corrections: list[Remark]


def is_session(case: Case) -> bool:
    """A session whose failure is known is reviewed like any other run."""
    return len(case.rules.episodes) > 1 and case.run.outcome == "unknown"


def judge_session(case: Case, *, at_once: bool) -> Diagnosis:
    answered = case.rules.episodes[:-1]
    room = case.room_left("corrections", turns=[episode.last + 1 for episode in answered[:100]])
    size = len(answered) if at_once else max(1, min(_EPISODES_A_QUESTION, room // _TOKENS_AN_EPISODE))
    groups = [answered[start : start + size] for start in range(0, len(answered), size)]
    questions = [_question(case, number, group) for number, group in enumerate(groups, 1)]
    replies = case.ask(questions, [f"steps {group[0].first} to {group[-1].last}" for group in groups])
    found: dict[int, Said] = {}
    for group, reply in zip(groups, replies, strict=True):
        if reply is None:
            found |= {
                each.last + 1: Said(case.masker.unmask(each.correction)) for each in group if each.correction
            }
        for remark in reply.corrections if reply else ():
            if quote := snap(case.run, remark.step, remark.quote):
                found[remark.step] = Said(
                    case.masker.unmask(quote), remark.critical, checked(case, remark.why)
                )
            else:
                case.rejected_quotes += 1
    diagnosis = diagnose_with(case.original, found, config=case.context.config)
    diagnosis.engine, diagnosis.version = "model", PROMPTS_VERSION
    chosen = {said.step for said in found.values()}
    for candidate in diagnosis.ranking:
        candidate.grounds = "model" if candidate.step in chosen else candidate.grounds
    diagnosis.warnings += dict.fromkeys(case.warnings)
    diagnosis.rejected_quotes += case.rejected_quotes
    if case.rejected_quotes:
        dropped = count(case.rejected_quotes, "correction")
        diagnosis.warnings.append(f"Dropped {dropped} whose quotes were not in the log.")
    return diagnosis


def _question(case: Case, number: int, episodes: list[Episode]) -> Question[Remarks]:
    turns = [episode.last + 1 for episode in episodes]
    budget = min(case.room_left("corrections", turns=turns), _TOKENS_AN_EPISODE * max(len(turns), 5))
    digest = case.transcript.digest(budget, turns, range(episodes[0].first, turns[-1] + 1))

    def check(reply: Remarks) -> None:
        for remark in reply.corrections:
            if remark.step not in turns:
                raise ValueError(f"step {remark.step} is not one of the user's messages that were listed")

    if unseen := [turn for turn in turns if f' number="{turn}" ' not in digest.text]:
        case.warnings.append(f"{count(len(unseen), 'message')} of the user's did not fit into the question.")
    usual = [Remark(step=turn, quote=case.run.step(turn).text[:100]) for turn in turns[::5]]
    return case.question(
        f"corrections-{number}",
        Remarks,
        stand_in=lambda: Remarks(corrections=usual),
        check=check,
        log=digest.text,
        turns=turns,
    )
