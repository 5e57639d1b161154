"""The offline library, and the search of a user's own documents.

A folder goes through these files in turn:

    reading.py         a file becomes text (conversion.py reads PDF, Word and HTML)
    structure.py       the text becomes paragraphs, tables and code, under their headings
    chunking.py        those become passages of a few sentences
    library_index.py   the passages are stored in SQLite, and kept up to date
    ranking.py         search_web searches them; lookup.py serves fetch_wikipedia
    documents.py       search_documents searches them, by meaning too (semantic.py)
"""

from reactloop.toolbox.library.fallback import OUTAGE_NOTE, origin
from reactloop.toolbox.library.lookup import fetch, near_titles, problems, titles
from reactloop.toolbox.library.ranking import search

__all__ = ["OUTAGE_NOTE", "fetch", "near_titles", "origin", "problems", "search", "titles"]
