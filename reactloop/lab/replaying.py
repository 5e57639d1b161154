"""FORWARD"""

from reactloop.lab.recordings import replay as replay
