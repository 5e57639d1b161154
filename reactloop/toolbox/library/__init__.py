"""The offline library, and the search of a user's own documents."""

from reactloop.toolbox.library.ranking import fetch, near_titles, origin, search, titles, unread

__all__ = ["fetch", "near_titles", "origin", "search", "titles", "unread"]
