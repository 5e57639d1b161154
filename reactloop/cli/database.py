"""FORWARD"""

from reactloop.cli.chat import database_options as database_options
