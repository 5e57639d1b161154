"""FORWARD"""

from reactloop.run.trace import Event as Event
from reactloop.run.trace import Listener as Listener
