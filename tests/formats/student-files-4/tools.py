"""The agent's tools. Each takes one string and returns one string, which becomes the Observation.

The model knows a tool only by its name and its docstring. When a tool fails, it returns text
that begins "Error:" and says what to try, because the model can read that and recover.
To add one, write such a function and put it in TOOLS.
"""

import ast

from reactloop import register_tool
from reactloop.toolbox import (
    ToolError,
    arithmetic,
    article,
    errors_as_text,
    library,
    notation,
    note,
    offline,
    sandbox,
    web,
    wiki,
)


@errors_as_text
def search_web(query: str) -> str:
    """Search for a fact. Ask about one thing at a time."""
    if not query.strip():
        return 'Error: the query is empty. Give a few words, such as "Nile length".'
    failures = []
    if not offline():
        for engine in web.engines():
            try:
                return web.format_hits(web.ask(engine, query))
            except ToolError as failure:
                failures.append(str(failure))
                note("fallback", str(failure))  # shown to you, and not to the model

    origin = library.origin(failures)  # "(offline library)", with the reasons if the web failed
    hits = library.search(query)
    if hits:
        return f"{origin}\n{web.format_hits(hits)}"
    return f"Error: no results {origin}. Try other words, or say in a Final Answer what is missing."


@errors_as_text
def fetch_wikipedia(title: str) -> str:
    """Read more of an article that a search found, by its exact title. "Title#topic" narrows it."""
    title, topic = article.split_topic(title)
    if not title:
        return 'Error: the title is empty. Give an exact one, such as "Nile".'
    failures = []
    if not offline():
        try:
            page = wiki.fetch(title)
            if page:
                return article.excerpt(page, topic)
            return article.not_found(title, wiki.near_titles(title))
        except ToolError as failure:
            failures.append(str(failure))
            note("fallback", str(failure))

    origin = library.origin(failures)
    page = library.fetch(title)
    if page:
        return f"{origin}\n{article.excerpt(page, topic, beside=origin)}"
    if failures:  # Wikipedia did not answer, so the article may still exist
        return f"Error: {failures[0]}. The offline library lacks that page. Try search_web."
    return f"{article.not_found(title, library.near_titles(title))} {origin}"


@errors_as_text
def calculate(expression: str) -> str:
    """Do exact arithmetic. Steps can have names: "area = 12 * 7; area / 4"."""
    known: dict[str, arithmetic.Value] = {}
    results = []
    for name, formula in notation.steps(expression):
        tree = notation.parse(formula, known)  # also reads 2^10, 14,187,176 and 15% of 80
        known[name] = walk(tree, known)
        results.append((name or formula, known[name]))
    return arithmetic.format_results(results)


def walk(node: ast.expr, known: dict[str, arithmetic.Value]) -> arithmetic.Value:
    """Walk the syntax tree. eval() would run anything; this knows arithmetic and nothing else."""
    match node:
        case ast.Constant():  # 294
            return arithmetic.number(node.value)
        case ast.Name(name):  # area, or pi
            return known[name] if name in known else arithmetic.constant(name)
        case ast.UnaryOp(operator, operand):  # -5
            return arithmetic.apply(operator, [walk(operand, known)])
        case ast.BinOp(left, operator, right):  # 294 / 7
            return arithmetic.apply(operator, [walk(left, known), walk(right, known)])
        case ast.Call(ast.Name(name), arguments, keywords=[]):  # round(22 / 7, 2)
            return arithmetic.apply(name, [walk(argument, known) for argument in arguments])
        case ast.List(items) | ast.Tuple(items):  # the [18, 24] of sum([18, 24])
            return [walk(item, known) for item in items]
    raise ToolError(f"that is not arithmetic. {notation.ADVICE}")


@errors_as_text
def execute_python(code: str) -> str:
    """Run a short Python program; get what it prints and its last expression's value.

    Each run starts empty, with no files, network, environment or input(). It has math, statistics,
    datetime, json, re, random, itertools and collections, but no numpy, pandas, fractions, string,
    heapq, operator or calendar, and no yield, del, @property or exception classes.
    """
    printed, value, error = sandbox.run(code)
    output = "\n".join(part for part in (printed, value) if part)
    if error:
        return f"Error: {error}\nCorrect the code, or make it simpler.\n{output}".strip()
    return output or "(no output: print the result, or end with an expression)"


TOOLS = [search_web, fetch_wikipedia, calculate]

# These tools change nothing, so a failed call may be tried again.
# A registered tool can also be chosen by its name, as in tools=["calculate"].
for tool in [*TOOLS, execute_python]:
    register_tool(tool, read_only=True)
