"""FORWARD"""

from reactloop.serve import serve as serve
