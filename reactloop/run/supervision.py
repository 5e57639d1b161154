"""FORWARD"""

from reactloop.run.approvals import confirming_acts as confirming_acts
from reactloop.run.call import current_caller as current_caller
from reactloop.run.trace import listening as listening
