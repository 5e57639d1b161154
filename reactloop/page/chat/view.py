"""Drawing a conversation as the messages of Gradio's chat component."""

from typing import Any

from pydantic_core import to_jsonable_python

from reactloop.base.text import shorten
from reactloop.page.chat.conversation import Approval, Conversation, Turn
from reactloop.page.markup import escape, labelled_lines, paragraph
from reactloop.run import display
from reactloop.run.answer import Answer

ChatMessage = dict[str, Any]  # with a role and content, as gr.Chatbot takes it


def messages(conversation: Conversation) -> list[ChatMessage]:
    """Return the whole log. Each turn has its question, its folded steps and its outcome."""
    log: list[ChatMessage] = []
    if conversation.opening:
        log.append({"role": "assistant", "content": paragraph(conversation.opening, "quiet")})
    for turn in list(conversation.turns):
        log.append({"role": "user", "content": paragraph(turn.trace.question)})
        log += folded_steps(turn)
        outcome = "".join(decisions(turn) + calls_to_know_of(turn) + ending(turn))
        if outcome:
            log.append({"role": "assistant", "content": outcome})
    return log


def folded_steps(turn: Turn) -> list[ChatMessage]:
    """Return a message with the turn's steps. It is open while the turn runs, and then folds."""
    trace = turn.trace
    steps = trace.replied_steps()
    lines = [line for step in steps for line in display.step_lines(step)]
    if turn.is_active and trace.unfinished_reply():
        lines.append(("Writing", trace.unfinished_reply()))
    if not lines:
        return []
    tools = ", ".join(dict.fromkeys(step.tool for step in steps if step.tool and step.ran))
    metadata = {
        "title": escape(f"Steps: {tools}" if tools else "Steps"),
        "status": "pending" if turn.is_active else "done",
    }
    return [{"role": "assistant", "content": labelled_lines(lines), "metadata": metadata}]


def decisions(turn: Turn) -> list[str]:
    """Return a line for each call that the person was asked about."""
    lines = []
    for approval in turn.approvals:
        if approval.is_allowed:
            lines.append(paragraph(f"You allowed: {approval.call}", "quiet"))
        elif approval.is_allowed is False:
            lines.append(paragraph(f"You declined: {approval.call}", "quiet"))
        elif approval is not turn.waiting_approval():
            lines.append(paragraph(f"Not allowed, and not run: {approval.call}", "quiet"))
    return lines


def calls_to_know_of(turn: Turn) -> list[str]:
    """Return the calls whose effect no answer reports, so that they do not stay folded away.

    Those are all the calls of a turn that ended with no answer, and any allowed call that failed.
    """
    answer = turn.trace.answer
    is_answered = answer is not None and answer.found
    allowed_tools = {approval.tool for approval in turn.approvals if approval.is_allowed}
    lines = []
    for step in turn.trace.replied_steps():
        is_unreported = not turn.is_active and not is_answered
        if step.ran and (is_unreported or (step.failed and step.tool in allowed_tools)):
            if step.observation is None:
                result = "No result came back. It may still have acted."
            else:
                result = shorten(step.observation, 400)
            lines.append(paragraph(f"The tool {step.tool} was called. {result}"))
    return lines


def ending(turn: Turn) -> list[str]:
    """Return the answer, the error, or the reason for which the turn was stopped."""
    trace = turn.trace
    if trace.answer is not None:
        return [answer_html(trace.answer)]
    if turn.is_active:
        return []
    lines = []
    if trace.unfinished_reply():
        lines.append(labelled_lines([("Unfinished", trace.unfinished_reply())]))
    if turn.stopped_because:
        lines.append(paragraph(turn.stopped_because, "quiet"))
    if trace.error:
        lines.append(paragraph(f"Error: {trace.error}", "error"))
    return lines


def answer_html(answer: Answer) -> str:
    """Return the answer as a sentence, or as its fields if the agent has an output_type."""
    if answer.output is None:
        return paragraph(answer.text)
    return value_html(to_jsonable_python(answer.output, fallback=str))


def value_html(value: object) -> str:
    """Return plain data as nested lists, with no JSON punctuation."""
    if isinstance(value, dict) and value:
        rows = [f"<dt>{escape(str(name))}</dt><dd>{value_html(value[name])}</dd>" for name in value]
        return f'<dl class="fields">{"".join(rows)}</dl>'
    if isinstance(value, list) and value:
        items = [f"<li>{value_html(item)}</li>" for item in value]
        return f"<ul>{''.join(items)}</ul>"
    if isinstance(value, bool):
        return paragraph("yes" if value else "no")
    if value in (None, [], {}):
        return paragraph("(none)", "quiet")
    return paragraph(str(value))


def status(conversation: Conversation) -> str:
    """Return the line that says what the agent is doing."""
    turn = conversation.last_turn
    if turn is None or turn.has_ended:
        return ""
    if not turn.is_active:
        line = paragraph("Stopping…", "busy")
    elif turn.waiting_approval():
        line = paragraph("The agent is waiting for your decision.", "busy")
    else:
        line = paragraph(turn.trace.activity.sentence(), "busy")
    if conversation.refused_during is turn:
        line += paragraph("The agent is still at work. Wait for it, or press Stop.", "error")
    return line


def approval_request(approval: Approval) -> str:
    """Return the call that waits for a decision, in full."""
    return paragraph("Allow this call?") + paragraph(approval.call, "code")
