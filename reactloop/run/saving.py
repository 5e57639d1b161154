"""FORWARD"""

from reactloop.run.answer import check_target as check_target
