"""FORWARD"""

from reactloop.toolbox.library import FALLBACK_PREFIX as FALLBACK_PREFIX
