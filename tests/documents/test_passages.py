"""Passages follow a document's structure."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopback import save
from made_files import printed, save_pdf, save_word, text_at, word_table

from reactloop import documents_tool
from reactloop.documents import chunking, reading, structure
from tools import fetch_wikipedia, search_web

HEADER = ["Town", "Hotel limit", "Meals limit", "Taxi limit"]
ROWS = [[f"Town{n}", str(100 + n), str(200 + n), str(300 + n)] for n in range(1, 41)]
YAML = "backup:\n  # nightly only\n  keep: 7\n\n  remote:\n    keep: 30"
FILLER = "The shop on the upper deck sells tea, and it is open from dawn until late. "


@pytest.fixture(autouse=True)
def by_words_for_a_small_model(monkeypatch):
    monkeypatch.setattr("reactloop.models.vectors.is_installed", lambda: False)
    monkeypatch.setenv("REACT_OBSERVATION_CHARS", "1600")


def search(query):
    observation = documents_tool("notes")(query)
    assert len(observation) <= 1600
    return observation


def passages(text, suffix=".md"):
    _, blocks = structure.title_and_blocks(text, suffix)
    return [passage.text for passage in chunking.passages_of(blocks)]


def as_row(cells):
    return f"| {' | '.join(cells)} |"


@pytest.mark.parametrize("spacing", [14, 18, 24])
@pytest.mark.parametrize("second_line", ["get back half of the sum.", "Easter get 50 euros back."])
def test_a_pdfs_lines_are_joined(spacing, second_line, converters):
    lines = ["Guests who cancel a cabin less than two days before", second_line]
    save_pdf("notes/faq.pdf", printed([FILLER] * 4 + lines + [FILLER] * 4, spacing))
    assert " ".join(lines) in search("cancel cabin").splitlines()[0]


def test_a_pdfs_long_list_is_cut_between_its_lines(converters):
    lines = [f"Guest{n} has cabin {n}" for n in range(50)]
    save_pdf("notes/cabins.pdf", printed(lines))
    _, found = reading.read_page(Path("notes/cabins.pdf"), {})
    assert [line for line in lines if not any(line in passage.text for passage in found)] == []


def test_a_cell_that_spans_rows_is_in_each():
    rows = "<tr><th>Deck<th>Cabin<tr><td rowspan=2>Upper<td>12<tr><td>14"
    assert passages(f"<table>{rows}</table>") == [
        "| Deck | Cabin |\n| Upper | 12 |\n| Upper | 14 |"
    ]


def table_page(rows):
    return "".join(
        text_at(50 + 130 * column, 750 - 16 * n, cell)
        for n, row in enumerate(rows)
        for column, cell in enumerate(row)
    )


def test_words_that_are_set_tightly_stay_apart(converters):
    words = "Lifeboats are checked every single Monday by the second officer on duty.".split()
    tight = "BT /F 11 Tf 50 700 Td [" + " -250 ".join(f"({word})" for word in words) + "] TJ ET"
    save_pdf("notes/ship.pdf", table_page([HEADER, *ROWS[:6]]), tight)
    assert " ".join(words) in search("lifeboats")


def test_scraps_and_bare_markup_are_no_hits():
    sentence = "A swarm is a colony that leaves its hive with the old queen."
    save("notes/bees.md", f"## Swarms\n\n---\n\n![](hive.png)\n\nLovely!\n\n{sentence}\n")
    assert search("What is a swarm?") == f"bees.md: Swarms: Lovely! {sentence}"


@pytest.mark.parametrize(
    "markup",
    [
        "[![build](b.svg)](https://ci.example) ![A logo](logo.png)",
        "<!-- a comment\n\nof two paragraphs -->",
        '<p align="center">\n<img src="logo.png">\n</p>',
        "<style>p { color: red }</style>",
        "[home]: https://example.org",
        "* * *",
    ],
)
def test_markup_is_left_out_and_hides_no_title(markup):
    title, blocks = structure.title_and_blocks(f"{markup}\n\n# Bees\n\nThey hum.", ".md")
    assert (title, [block.text for block in blocks]) == ("Bees", ["They hum."])


@pytest.mark.parametrize(
    ("text", "suffix", "kept"),
    [
        ("<details><summary>Cost</summary>Ten euros.</details>", ".md", "Cost Ten euros."),
        ("<name>\n\n[1]: Smith", ".txt", "<name> [1]: Smith"),
        ("    An indented\n    sentence.", ".txt", "An indented sentence."),
        ("It was built in\n\n2019.", ".pdf", "It was built in 2019."),
        ("# A comment.\n\nMore text.", ".pdf", "# A comment. More text."),
        ("---\nThis is prose.\n\nSo is this.\n\n---\n", ".md", "This is prose. So is this."),
        ("Steps:\n\n1. Boil\n2. Stir", ".md", "Steps: 1. Boil 2. Stir"),
    ],
)
def test_text_that_looks_like_markup_is_kept(text, suffix, kept):
    assert passages(text, suffix) == [kept]


@pytest.mark.parametrize("form", ["- Guest{} has cabin {}\n", "Guest{} has cabin {}\n\n"])
def test_lines_with_no_full_stop_are_not_cut_in_two(form):
    found = passages("".join(form.format(n, n) for n in range(200)))
    assert max(map(len, found)) < 420
    for n in range(200):
        assert any(f"Guest{n} has cabin {n}" in passage for passage in found)


@pytest.mark.parametrize("kind", ["md", "html", "html in md", "docx", "pdf"])
def test_a_tables_last_row_has_the_header(kind, request):
    if not kind.endswith("md"):
        request.getfixturevalue("converters")
    if kind == "md":
        save("notes/limits.md", "\n".join(map(as_row, [HEADER, ["---"] * 4, *ROWS])))
    elif kind == "docx":
        save_word("notes/limits.docx", word_table([HEADER, *ROWS]))
    elif kind == "pdf":
        save_pdf("notes/limits.pdf", table_page([HEADER, *ROWS]))
    else:
        rows = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in [HEADER, *ROWS])
        save(f"notes/limits.{kind.split()[-1]}", f"<table>{rows}</table>")
    first_hit = search("meals limit of Town40").split("\nlimits.")[0].splitlines()
    assert first_hit[0].endswith(f": {as_row(HEADER)}")
    assert first_hit[-1] == as_row(ROWS[-1])


def test_a_wide_row_is_shown_whole():
    header = [f"Allowance of kind {n}" for n in range(20)]
    rows = [[f"Town{town} pays {n}" for n in range(20)] for town in range(5)]
    save("notes/wide.md", "\n".join(map(as_row, [header, ["---"] * 20, *rows])))
    assert f"{as_row(header)}\n{as_row(rows[3])}" in search("allowance Town3")


def test_code_keeps_its_lines_in_all_three_tools(monkeypatch):
    save("notes/setup.md", f"# Setup\n\nWrite this:\n\n```yaml\n{YAML}\n```\n")
    monkeypatch.setenv("REACT_LIBRARY", "notes")
    for observation in (
        search("backup"),
        search_web("backup"),
        fetch_wikipedia("Setup"),
        fetch_wikipedia("Setup#backup"),
    ):
        assert observation.endswith(f"Write this:\n```\n{YAML}\n```")


def test_long_code_is_cut_between_lines():
    lines = [f"    step_{n}()  # then the next" for n in range(100)]
    found = passages("```\n" + "\n".join(lines) + "\n```")
    assert len(found) > 1
    assert [line for passage in found for line in passage.split("\n")[1:-1]] == lines


@pytest.mark.parametrize(
    "top",
    [
        "---\ntitle: Cars\ntags: [parking, cars]\ndraft: false\n---\n\n# Parking rules\n",
        '---\ntitle: "Parking rules"\ntags:\n  - cars\n---',
        "+++\ntitle = 'Parking rules'\n+++\n",
    ],
)
def test_front_matter_is_no_text(top):
    save("notes/a.md", f"{top}\nVisitors use level two.", line_end="\r\n")
    assert search("parking rules") == "a.md: (Parking rules) Visitors use level two."


def test_mdx_is_read_without_its_code():
    page = 'import Tip from "./tip"\n\n# Parking\n\n<Tip>\n\n    Use level two.\n\n</Tip>\n\n{/* no */}'
    save("notes/a.mdx", page)
    assert search("level") == "a.mdx: (Parking) Use level two."


@pytest.mark.parametrize("query", ["fitness benefit", "ﬁtness"])
def test_ligatures_are_spelled_out(query):
    save("notes/a.txt", "Staﬀ get a ﬁtness beneﬁt, and 9 m².")
    assert search(query) == "a.txt: Staff get a fitness benefit, and 9 m²."


PIECES = "# |-| | ``` --- - 1. > < <div> </div> <pre> <table> <tr> <td> </html> ![ ]( a. \x01 \f"


@given(
    st.lists(st.sampled_from([*PIECES.split(" "), " ", "\n", "\n\n", "    "])).map("".join),
    st.sampled_from([".md", ".mdx", ".txt"]),
)
def test_broken_markup_loses_no_text_before_it(broken, suffix):
    assert "Bees hum." in passages(f"Bees hum.\n\n{broken}", suffix)[0]
