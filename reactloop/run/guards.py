"""What counts as a repeat, and as being stuck. Both loops ask here, and decide for themselves."""

from reactloop.base.notes import note
from reactloop.run.answer import Step
from reactloop.run.call import Call
from reactloop.run.recorder import Run

PATIENCE = 3  # wasted replies in a row; also how often a call that times out may be run


def repeated(run: Run) -> Step | None:
    """Return the earlier step that made the newest step's call, unless it may be made again."""
    call = run.planned
    if call is None or call.tool.polls:
        return None
    earlier = run.calls[: run.calls.index(call)]  # those of its callers and sub-agents too
    same_key = [other for other in earlier if other.key == call.key]
    copies = [other for other in same_key if other.tool.function == call.tool.function]
    for other in copies:
        if may_have_had_its_effect(other):
            return other.step

    recent = [step for step in since_last_new_call(run.steps[:-1]) if step.checked == call.key]
    if not recent:
        return None
    may_work_now = any(other.step is recent[-1] and other.may_work_later for other in copies)
    if may_work_now and len(recent) < PATIENCE:
        note("tried_again", "this call met a timeout or a network error, so it may be made again")
        return None
    return recent[-1]


def may_have_had_its_effect(call: Call) -> bool:
    """Return whether running an earlier call a second time could repeat its effect."""
    if call.tool.read_only:
        return False
    step = call.step
    if step.observation is None:  # it is running now, or is about to
        return True
    return step.ran and (call.tool.acts or step.failed)  # a call that failed may have acted


def since_last_new_call(steps: list[Step]) -> list[Step]:
    """Return the steps that ran a tool, from the last call that was new in this run.

    That call may have changed what the older ones give: read, write, read again is no repeat.
    """
    seen = set()
    recent: list[Step] = []
    for step in steps:
        if step.ran:
            if step.checked not in seen:
                seen.add(step.checked)
                recent = []
            recent.append(step)
    return recent


def wasted_replies(run: Run) -> int:
    """Return how many replies in a row, up to the newest, got nowhere."""
    for position in reversed(range(len(run.steps))):
        step = run.steps[position]
        if not is_wasted(step, run.steps[:position]):
            return run.trace.round - step.round
    return run.trace.round


def is_wasted(step: Step, earlier: list[Step]) -> bool:
    """Return whether a step ran no tool, or met the same failure or the same "no" as before."""
    same = [old for old in earlier if step.checked and old.checked == step.checked]
    if step.ran:
        return step.failed and any(old.failed for old in same)
    if step.rejected:
        return any(old.rejected for old in same)
    return True
