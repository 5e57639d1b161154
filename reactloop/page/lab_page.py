"""The lab's page: its parts, and which of the bench's methods each button calls."""

from collections.abc import Iterator
from html import escape
from pathlib import Path
from types import ModuleType
from typing import Any

import gradio as gr

from reactloop.base.errors import InputError
from reactloop.lab import questions
from reactloop.lab.rules import rule_names
from reactloop.models import LLM
from reactloop.page.bench import Bench

FIRST_QUESTION = "What is half the height of the Tokyo Skytree in metres?"  # a fact, then a sum


def switches(bench: Bench, text: str, rules_on: list[int]) -> Any:
    """A switch for each rule that the editor now holds. One that was off stays off."""
    off, names = set(bench.switches) - set(rules_on), rule_names(text)
    bench.switches = list(names)
    choices = [(f"{number}. {name}", number) for number, name in names.items()]
    return gr.CheckboxGroup(choices=choices, value=[n for n in names if n not in off])


def with_status(updates: Iterator[list[Any]]) -> Iterator[list[Any]]:
    for status, *view in updates:
        yield [escape(status), *view]


def build(module: ModuleType, llm: LLM) -> gr.Blocks:
    sample = Bench(module, llm)
    own_sets = [file.name for kind in ("csv", "json*") for file in Path().glob(f"*.{kind}")]
    sets = [file.stem for file in sorted(questions.SHIPPED.glob("*.csv"))] + sorted(own_sets)

    def opened() -> list[Any]:
        bench = Bench(module, llm)
        return [bench, bench.loaded, switches(bench, bench.loaded, bench.switches), *bench.view()]

    def run(bench: Bench, *given: Any) -> Iterator[list[Any]]:
        yield from with_status(bench.compare(*given))

    def fork(bench: Bench, *given: Any) -> Iterator[list[Any]]:
        yield from with_status(bench.fork(*given))

    def measure(bench: Bench, *given: Any) -> Iterator[list[Any]]:
        yield from with_status(bench.measure(*given))

    def save(bench: Bench, *edit: Any) -> list[str]:
        try:
            return ["Saved prompt.md, without any rule that was off.", bench.save(*edit)]
        except InputError as error:
            return [escape(f"Not saved: {error}"), edit[0]]

    with gr.Blocks(title="reactloop", analytics_enabled=False, fill_width=True) as page:
        bench = gr.State(delete_callback=lambda bench: bench and bench.stop())
        with gr.Row():
            with gr.Column(scale=1, min_width=330):
                rules = gr.CheckboxGroup([], label="Rules")
                tools = gr.CheckboxGroup(
                    list(sample.tools), value=list(sample.tools), label="Tools"
                )
                editor = gr.Textbox(
                    label="The prompt", lines=22, max_lines=22, elem_id="editor", autoscroll=False
                )
                saving, saved = gr.Button("Save as prompt.md"), gr.HTML(elem_id="saved")
            with gr.Column(scale=3, min_width=600):
                with gr.Row(equal_height=True):
                    question = gr.Textbox(FIRST_QUESTION, label="Question", scale=6)
                    running = gr.Button("Run", variant="primary", min_width=80)
                    stopping = gr.Button("Stop", min_width=80)
                status = gr.HTML(elem_id="status")
                with gr.Row():
                    sides = [gr.HTML(elem_id=name, min_width=250) for name in ("left", "right")]
                with gr.Accordion("Change an observation, and go on from there", open=False) as box:
                    with gr.Row():
                        which = gr.Radio([("Left", 0), ("Right", 1)], value=0, label="Run")
                        number = gr.Number(1, label="Step", precision=0)
                    observation = gr.Textbox(label="Observation", lines=3)
                    forking = gr.Button("Fork")
                with gr.Accordion("Measure the edit on many questions", open=False):
                    with gr.Row():
                        source = gr.Dropdown(sets, value="rules", label="Questions")
                        limit = gr.Number(0, label="Only the first (0 for all)", precision=0)
                    measuring = gr.Button("Measure")
                    progress, report = gr.HTML(elem_id="progress"), gr.HTML(elem_id="report")

        edit, quiet = [editor, rules, tools], dict[str, Any](show_progress="hidden")
        page.load(opened, None, [bench, editor, rules, *sides], **quiet)
        editor.change(switches, [bench, editor, rules], rules, **quiet)
        gr.on(
            [running.click, question.submit],
            run,
            [bench, question, *edit],
            [status, *sides],
            trigger_mode="multiple",
            **quiet,
        )
        stopping.click(Bench.stop, bench, **quiet)
        chosen = [box.expand, which.change, number.change]
        gr.on(chosen, Bench.observation, [bench, which, number], observation, **quiet)
        forking.click(fork, [bench, which, number, observation], [status, *sides], **quiet)
        measuring.click(measure, [bench, source, limit, *edit], [progress, report], **quiet)
        saving.click(save, [bench, *edit], [saved, editor], **quiet)
    built: gr.Blocks = page
    return built
