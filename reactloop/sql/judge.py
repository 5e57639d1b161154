"""FORWARD"""

from reactloop.sql.writer import doubt_about as doubt_about
