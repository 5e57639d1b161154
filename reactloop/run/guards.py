"""What counts as a repeat, and as being stuck. Both loops ask here, and decide for themselves."""

from reactloop.base.notes import note
from reactloop.run.answer import Step
from reactloop.run.recorder import Run

PATIENCE = 3  # wasted replies in a row; also how often a failing call may be run


def repeated(run: Run) -> Step | None:
    """The earlier step that ran the newest step's call, unless that call may be made again."""
    step, call = run.step, run.pending
    if call is None:
        return None
    for other_step, other in list(run.family.calls):  # in the order in which they were asked for
        if other is call:
            break
        is_same = other.key == call.key and other.tool.origin == call.tool.origin
        is_due = other_step.observation is None and not call.is_harmless  # it is about to run
        if is_same and (is_due or (other_step.ran and (call.tool.acts or other.is_in_doubt))):
            return other_step  # it runs once, whatever came of it and whatever happened since
    recent = [] if call.tool.polls else since_last_news(run.steps[:-1], step.round)
    same = [old for old in recent if old.ran and old.checked == step.checked]
    made = [other for old, other in run.family.calls if same and old is same[-1]]
    if made and made[0].may_work_later and len(same) < PATIENCE:
        note("tried_again", "this call failed before, so it may be made again")
        return None
    return same[-1] if same else None


def since_last_news(steps: list[Step], before_round: int) -> list[Step]:
    """Read, write, read again is no repeat: a new call may have changed the result."""
    seen, news = set(), 0
    for step in steps:
        if step.ran and step.round < before_round and step.checked not in seen:
            seen.add(step.checked)
            news = step.round
    return [step for step in steps if news <= step.round < before_round]


def wasted_replies(run: Run) -> int:
    """How many replies in a row, up to the newest, got nowhere."""
    for at, step in reversed(list(enumerate(run.steps))):
        if not is_wasted(step, run.steps[:at]):
            return run.step.round - step.round
    return run.step.round


def is_stuck(run: Run) -> bool:
    return wasted_replies(run) >= PATIENCE


def is_wasted(step: Step, earlier: list[Step]) -> bool:
    """It ran no tool, or met the same failure or the same "no" as before."""
    same = [old for old in earlier if step.checked and old.checked == step.checked]
    if step.ran:
        return step.failed and any(old.failed for old in same)
    return any(old.rejected for old in same) if step.rejected else True
