"""FORWARD"""

from reactloop.run.tool import ToolsByName as ToolsByName
from reactloop.run.tool import register_tool as register_tool
