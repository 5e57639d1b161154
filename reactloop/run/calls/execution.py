"""FORWARD"""

from reactloop.run.call import Call as Call
