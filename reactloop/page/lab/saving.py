"""Saving the editor's text as prompt.md, without losing anybody's work."""

import itertools
from pathlib import Path

from reactloop.base.errors import InputError
from reactloop.base.files import read_text, write_text
from reactloop.page.lab.draft import Draft, switch_name
from reactloop.page.lab.project import Project
from reactloop.run.prompt.rules import rules_of


def save(project: Project, draft: Draft, *, overwrite: bool = False) -> str:
    """Write the editor's text to prompt.md, and return sentences that say what was done.

    If prompt.md has changed meanwhile, both versions are kept. The edit goes into a copy; or, with
    `overwrite`, the file's text does. The switches are never saved, so they delete nothing.
    """
    file = project.prompt_file
    if not project.is_students_own:
        raise InputError(
            "This folder has no agent.py and prompt.md of its own. Run `reactloop new .` here, "
            "and start the page again. This browser keeps your edit."
        )
    file_text = read_text(file) if file.exists() else ""
    is_conflict = file.exists() and draft.conflicts_with(file_text)
    if is_conflict and not overwrite:
        copy = keep_copy(file, draft.text)
        raise InputError(
            f"{file.name} has changed since you began your edit, so it was left as it is. "
            f"Your edit was written to {copy.name}, and is still in the editor."
        )
    project.check(draft.text)

    sentences = [f"Saved {file.name}."]
    if is_conflict:
        sentences.append(f"Its earlier text was kept as {keep_copy(file, file_text).name}.")
    write_text(file, draft.text)
    draft.base = draft.text

    lost = rules_lost(file_text, draft.text)
    if lost:
        sentences.append(f"You removed or reworded {', '.join(lost)}.")
    if draft.parts_off or draft.rules_that_are_off():
        sentences.append("The switches are not saved: what is switched off is still in the file.")
    return " ".join(sentences)


def rules_lost(old_text: str, new_text: str) -> list[str]:
    """Name each rule of the old text that the new text does not have, under any number."""
    kept = {switch_name(rule) for rule in rules_of(new_text)}
    lost = [rule for rule in rules_of(old_text) if switch_name(rule) not in kept]
    return [f"rule {rule.number} ({rule.name})" for rule in lost]


def keep_copy(file: Path, text: str) -> Path:
    """Write text beside a file, as prompt-copy-1.md or the next free name, and return the path."""
    copies = (file.with_stem(f"{file.stem}-copy-{number}") for number in itertools.count(1))
    copy = next(path for path in copies if not path.exists() or holds(path, text))
    write_text(copy, text)
    return copy


def holds(path: Path, text: str) -> bool:
    """Return whether a file already has exactly this text."""
    return path.is_file() and path.read_text(encoding="utf-8", errors="replace") == text
