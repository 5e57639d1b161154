"""`database_tool`: questions in plain words, answered from SQLite, CSV or Excel files.

Begin with database.py. One model call writes the SQL (writer.py), SQLite runs it (readonly.py),
and a second call judges the rows (judge.py). A spreadsheet is first copied (spreadsheets.py).
"""
