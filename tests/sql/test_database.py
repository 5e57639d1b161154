import os
import shutil
import signal
import sqlite3
import threading
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest
from loopback import act, call, notes, save

from agent import react_agent
from reactloop import InputError, ModelError, ReActAgent, ScriptedModel, database_tool
from reactloop.base.messages import Reply
from reactloop.sql import readonly
from reactloop.sql.database import sample_shop

SPENT = "SELECT name, sum(total) FROM customers c JOIN orders ON customer_id = c.id WHERE status = 'delivered' GROUP BY name ORDER BY 2 DESC"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT"


@pytest.fixture
def shop():
    return Path(shutil.copy(sample_shop(), "my shop #1%.db"))


def ask(path, *replies):
    model = ScriptedModel(replies)
    return database_tool(path, model)("The question"), model.requests


def database(script):
    with closing(sqlite3.connect("other.db")) as db:
        db.executescript(script)
    return "other.db"


def test_the_shops_known_answers(shop):
    result, sent = ask(shop, SPENT, "YES")
    assert result.splitlines()[:3] == [
        f"SQL: {SPENT}",
        "name         | sum(total)",
        "Harbour Cafe | 1530",
    ]
    assert result.endswith("Mill Bakery  | 108\n(4 rows)")
    assert "REFERENCES customers(id)" in sent[0][0]["content"]
    assert "'in progress'" in sent[0][0]["content"]


@pytest.mark.parametrize(
    "wrapped",
    [
        "```sql\n{};\n```\nThat counts them.",
        '"{}"',
        "SQL: {}",
        "Here it is:\n\n{};\nIt counts.",
        "<think>SELECT 0</think>`{}`",
    ],
)
def test_sql_is_unwrapped_and_keeps_its_own_quotes(shop, wrapped):
    sql = "SELECT count(*), ';' FROM \"orders\""
    assert ask(shop, wrapped.format(sql), "YES")[0].startswith(f"SQL: {sql}\n")


def test_a_correction_is_a_note_of_its_own(shop):
    writer = ScriptedModel(['SELECT "name" FROM orders', "SELECT name FROM products", "YES"])
    replies = ScriptedModel([call("query_database", question="Names?"), "ok"])
    answer = ReActAgent(tools=[database_tool(shop, writer)], llm_model=replies, verbose=False).run(
        "Q"
    )
    assert notes(answer) == ["sql_correction"]
    assert (
        "no such column: name. name is a column of customers, products"
        in writer.requests[1][-1]["content"]
    )
    assert "Kettle" in answer.steps[0].observation


@pytest.mark.parametrize("verdict", [["NO, those are cities."], []])
def test_a_doubt_or_a_failed_check_never_hides_the_rows(shop, verdict):
    result, _ = ask(shop, "SELECT city FROM customers", *verdict)
    assert "Lyon" in result
    assert "\nDoubt: " in result


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM orders",
        "WITH x AS (SELECT 1) DELETE FROM orders",
        "WITH x AS (SELECT 1) UPDATE sqlite_master SET name = 'x'",
        "SELECT 1; DROP TABLE orders",
        "ATTACH 'new.db' AS new",
        "VACUUM INTO 'copy.db'",
        "CREATE TEMP TABLE t(x)",
        "PRAGMA query_only = 0",
        "SELECT load_extension('x')",
        "SELECT zeroblob(1e9)",
        f"{ENDLESS} count(*) FROM n",
        "-- nothing",
        "SELECT '\0'",
    ],
)
def test_only_a_bounded_read_runs(shop, sql, monkeypatch):
    monkeypatch.setattr(readonly, "SECONDS", 0.1)
    before = shop.read_bytes()
    result, sent = ask(shop, *[sql] * 9)
    assert result[:6] == "Error:"
    assert len(sent) == 3
    assert list(Path().iterdir()) == [shop]
    assert shop.read_bytes() == before


@pytest.mark.parametrize(
    "sql",
    [
        "WITH data AS (SELECT 7) SELECT * FROM data",
        "/* c */ VALUES (7)",
        "SELECT value FROM json_each('[7]')",
    ],
)
def test_reads_that_a_keyword_check_would_refuse(shop, sql):
    assert ask(shop, sql, "YES")[0].endswith("\n7\n(1 row)")


def test_cut_rows_and_values_are_marked(shop):
    result, _ = ask(shop, f"{ENDLESS} i, hex(zeroblob(9999)), zeroblob(9) FROM n", "YES")
    assert "… | <9 bytes>" in result
    assert result.endswith("of more than 200 are shown)")
    assert len(result) <= 6000


def test_odd_names():
    path = database(
        'CREATE TABLE "order" ("prix unitaire", "group", "é""x"); INSERT INTO "order" VALUES (1, \'a\', 2)'
    )
    result, sent = ask(path, 'SELECT "prix unitaire", "é""x" FROM "order"', "YES")
    assert (
        'CREATE TABLE "order" (\n "prix unitaire",\n "group", -- \'a\'\n "é""x",'
        in sent[0][0]["content"]
    )
    assert result.endswith("1             | 2\n(1 row)")


def test_files_that_cannot_be_used(shop, monkeypatch):
    wide = "".join(
        f"CREATE TABLE t{n} ({', '.join(f'column_{c}' for c in range(200))});" for n in range(40)
    )
    assert "schema is too large" in ask(database(wide))[0]
    monkeypatch.setattr(readonly, "LOCK_SECONDS", 0.01)
    tool = database_tool(shop, ScriptedModel([]))
    with closing(sqlite3.connect(shop)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert "locked" in tool("The question")


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("missing.db", None, "missing.db"),
        ("missing.csv", None, "missing.csv"),
        ("notes.db", "These are notes. " * 50, "not a database"),
        ("t.csv", "a,b\nx,01/02/2024", "line 2"),
        ("postgres://ann:secret@localhost/shop", None, "address"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_when_the_tool_is_made(name, text, said):
    if text:
        save(name, text)
    with pytest.raises(InputError, match=said) as refusal:
        database_tool(name)
    assert "secret" not in str(refusal.value)
    assert Path(name).exists() == bool(text)


@pytest.mark.parametrize(
    ("replies", "is_outage"),
    [([], True), (["SELECT 1"], True), (["SELECT 1", "NO"], False), (["SELEKT"] * 3, False)],
)
def test_a_model_that_is_down_is_an_outage_and_bad_sql_is_none(shop, replies, is_outage):
    left = list(replies)

    def writer(messages):
        if not left:
            raise ModelError("The server answered 503.")
        return left.pop(0)

    model = ScriptedModel([act("query_database", "One?"), "Final Answer: I cannot tell."])
    answer = react_agent("Q", llm=model, tools=[database_tool(shop, writer)])
    assert bool(answer.steps[0].outage) == is_outage


PETS = "CREATE TABLE pet (name TEXT COLLATE {}, kind); INSERT INTO pet VALUES ('Rex', 'dog'), ('Tom', 'cat'), ('Bo', 'dog');"
COUNT = "SELECT count(*) FROM pet"


@pytest.mark.parametrize(
    "reply",
    [
        "/* dogs */ SELECT count(*) FROM (SELECT name FROM pet WHERE kind='dog' UNION\nSELECT name FROM pet)",
        f"-- Goal: select every pet\n{COUNT}",
        f"Select the rows and count them:\n\n{COUNT};",
        f"With a SELECT statement:\n{COUNT.lower()}",
        f"With this query you get it\n{COUNT}",
        f"{COUNT} -- first part.\nUNION\nSELECT 3",
        r"""{"sql": "SELECT 2 + length('\u00e9')"}""",
        f"The query is {COUNT};",
        f"The query is {COUNT}.",
        f"**SQL:** {COUNT}",
        f"Run `{COUNT}` to count `pet`.",
        f"{COUNT}\nSQLResult: 9\nAnswer: 9",
        f"{COUNT}\nThis counts the pets.",
        "SELECT count(*)\\nFROM pet WHERE name != '\\n'",
        r'SQLQuery: "SELECT count(\"name\") FROM \"pet\""',
        f'{{"sql": "{COUNT}"}}',
    ],
)
def test_the_sql_is_found_in_the_reply(reply):
    assert ask(database(PETS.format("NOCASE")), reply, "YES")[0].endswith("\n3\n(1 row)")


@pytest.mark.parametrize(
    "faulty",
    [
        f"{COUNT}\nWHERE kind = = 'dog'",
        f"Select name form pet union\n{COUNT}",
        f"{COUNT}\nWhere kind is is",
    ],
)
def test_no_part_of_a_faulty_statement_runs(faulty):
    assert "syntax error" in ask(database(PETS.format("NOCASE")), *[faulty] * 3)[0]


def test_an_rtree_and_another_programs_collation():
    with closing(sqlite3.connect("app.db")) as db:
        db.create_collation("LOCALIZED", lambda a, b: (a < b) - (a > b))
        db.executescript(
            PETS.format("LOCALIZED") + "CREATE INDEX by_name ON pet(name);"
            "CREATE VIRTUAL TABLE box USING rtree(id, x0, x1); INSERT INTO box VALUES (3, 0, 1);"
        )
    for sql, row in {
        "SELECT count(1) FROM pet": "3",
        "SELECT kind FROM pet WHERE name COLLATE BINARY = 'Bo'": "dog",
        "SELECT name FROM pet ORDER BY name COLLATE BINARY LIMIT 1": "Bo",
        "SELECT id FROM box WHERE x0 < 1": "3",
    }.items():
        assert ask("app.db", sql, "YES")[0].endswith(f"\n{row}\n(1 row)")
    _, sent = ask("app.db", "SELECT kind FROM pet WHERE name = 'Bo'", "SELECT 1", "YES")
    assert "COLLATE BINARY" in sent[1][-1]["content"]
    assert ask("app.db", *["WITH x AS (SELECT 1) DELETE FROM box"] * 3)[0].startswith("Error:")


@pytest.mark.parametrize("verdict", ["NON", "Nope", "Answer: NO", "", "Yes, but one is missing."])
def test_only_a_clear_yes_passes_in_silence(shop, verdict):
    assert "\nDoubt: " in ask(shop, "SELECT 1", verdict)[0]


def test_it_uses_its_agents_model_and_its_tokens_count(shop):
    replies = [act("query_database", "One?"), "SELECT 1", "YES", "Final Answer: 1"]
    model = ScriptedModel(Reply(text, 10) for text in replies)
    answer = react_agent("Q", llm=model, tools=[database_tool(shop)])
    assert answer == "1"
    assert answer.tokens == 40


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_query(shop):
    def model(messages):
        threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
        return next(once)

    once = iter([f"{ENDLESS} count(*) FROM n"])
    with pytest.raises(KeyboardInterrupt):
        database_tool(shop, model)("Q")


def test_a_windows_share_has_no_host():
    assert (
        readonly.address(PureWindowsPath(r"\\school\share\a.db"))
        == "file:////school/share/a.db?mode=ro"
    )


@pytest.mark.parametrize(
    "sql",
    [
        'SELECT count(*) FROM orders JOIN customers c ON c.id = "custmer_id"',
        'SELECT count(*) FROM orders WHERE 100 < "totl"',
        'SELECT count(*) FROM orders WHERE 1 IN (0, "quantty")',
    ],
)
def test_a_misspelt_name_in_quotes_is_an_error(shop, sql):
    assert "no such column" in ask(shop, *[sql] * 3)[0]


def test_text_in_double_quotes_is_corrected(shop):
    sql = 'SELECT count(*) FROM orders WHERE status = "in progress"'
    result, sent = ask(shop, sql, sql.replace('"', "'"), "YES")
    assert "single quotes" in sent[1][-1]["content"]
    assert result.endswith("\n3\n(1 row)")


def test_a_spreadsheet_is_asked_like_a_database():
    result, sent = ask(save("t.csv", "k,rate\na,12%\nb,50%"), "SELECT max(rate) FROM t", "YES")
    assert result.endswith("\n50\n(1 row)")
    assert sent[0][0]["content"].endswith("t (\n k TEXT, -- 'a', 'b'\n rate REAL, -- in %\n);")


@pytest.mark.parametrize(
    ("asked", "passed_on", "is_shown"),
    [
        ("And the least?", "And the least?", True),
        ("And the least?", "Who spent the least?", False),
        ("Which customer is the newest?", "Which customer is the newest?", False),
    ],
)
def test_a_follow_up_that_is_passed_on_bare_gets_the_last_sql(shop, asked, passed_on, is_shown):
    writer = ScriptedModel([SPENT, "YES"] * 3)
    questions = ("Who spent the most?", passed_on, "And the least?")
    replies = (text for q in questions for text in (call("query_database", question=q), "Done."))
    agent = ReActAgent(tools=[database_tool(shop, writer)], llm_model=ScriptedModel(replies))
    agent.run("Who spent the most?", session="ana")
    agent.run(asked, session="ana")
    assert (SPENT in writer.requests[2][-1]["content"]) == is_shown
    agent.run("And the least?", session="another user")
    assert SPENT not in writer.requests[4][-1]["content"]


def test_a_refused_change_says_that_nothing_was_changed(shop):
    assert "Nothing was changed" in ask(shop, *["DELETE FROM orders"] * 3)[0]
