"""A guessed encoding is named, and a disk that refuses gives one plain line."""

import errno
from pathlib import Path

import pytest

from reactloop import InputError
from reactloop.base import cached, files


def test_a_guessed_encoding_is_announced_once(capsys):
    Path("guessed.txt").write_bytes("name,n\nJosé,3\n".encode("cp1252"))
    Path("unicode.txt").write_bytes("name,n\nJosé,3\n".encode())
    for name in ("guessed.txt", "guessed.txt", "unicode.txt"):
        assert files.read_text(Path(name)) == "name,n\nJosé,3\n"
    (line,) = capsys.readouterr().err.splitlines()
    assert "guessed.txt was read as" in line
    assert "1252" in line


def refuse_renames(monkeypatch, times):
    """Stand in for Windows, which does not replace a file while a program has it open."""
    refusals = [PermissionError(errno.EACCES, "Access is denied")] * times
    rename = Path.replace

    def replace(draft, target):
        if refusals:
            raise refusals.pop()
        return rename(draft, target)

    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr(files, "REFUSAL_PAUSE_SECONDS", 0)


def test_a_rename_that_is_refused_for_a_moment_is_tried_again(monkeypatch):
    refuse_renames(monkeypatch, times=3)
    files.write_text(Path("marks.csv"), "new")
    assert Path("marks.csv").read_text() == "new"


def test_a_file_that_stays_open_is_kept_and_the_user_is_told_to_close_it(monkeypatch):
    Path("marks.csv").write_text("old")
    refuse_renames(monkeypatch, times=1000)
    with pytest.raises(InputError, match="Excel, close it"):
        files.write_text(Path("marks.csv"), "new")
    assert [(file.name, file.read_text()) for file in Path().iterdir()] == [("marks.csv", "old")]


def test_a_full_disk_gives_one_line_and_leaves_no_draft(monkeypatch):
    def fill(db):
        db.execute("PRAGMA max_page_count = 2")  # past this, SQLite reports a full disk
        db.execute("CREATE TABLE t AS SELECT zeroblob(100000)")

    monkeypatch.setenv("REACT_HOME", "home")
    with pytest.raises(InputError, match=r"disk is full\. .*free some space"):
        cached.cached_database("tables", Path("t.csv"), 1, fill)
    assert list(Path("home/tables").iterdir()) == []


def test_a_home_that_cannot_be_written_to_gives_one_line(monkeypatch):
    Path("home").write_text("a file, so not even root can make a folder in it")
    monkeypatch.setenv("REACT_HOME", "home")
    with pytest.raises(InputError, match=r"Cannot write to .*set REACT_HOME"):
        cached.cached_database("tables", Path("t.csv"), 1, lambda db: None)
