"""FORWARD"""

from reactloop.documents.search import documents_tool as documents_tool
