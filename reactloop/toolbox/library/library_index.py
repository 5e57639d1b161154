"""FORWARD"""

from reactloop.toolbox.library import SAMPLE as SAMPLE
from reactloop.toolbox.library import chosen_library as chosen_library
