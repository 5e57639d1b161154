"""FORWARD"""

from reactloop.run.tool import Function as Function
from reactloop.run.tool import Tool as Tool
from reactloop.run.tool import mark as mark
