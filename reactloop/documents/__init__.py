"""Searching a folder of documents. The offline library is such a folder too.

A file goes through these modules in turn:

    reading.py     it becomes text
    structure.py   the text becomes paragraphs, tables and code, under their headings
    chunking.py    those become passages of a few sentences
    index.py       the passages are stored in SQLite, and kept up to date
    search.py      the tool search_documents finds them, by their words and by their meaning
"""
