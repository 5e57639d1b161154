"""`database_tool`: questions in plain words, answered from SQLite, CSV or Excel files.

Begin with database.py. A model writes the SQL and judges its rows (writer.py), and SQLite runs it
(readonly.py). A spreadsheet is first copied into a SQLite file (spreadsheets.py).
"""
