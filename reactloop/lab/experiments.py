"""FORWARD"""

from reactloop.lab.recordings import FOLDER as FOLDER
from reactloop.lab.recordings import INDEX as INDEX
from reactloop.lab.recordings import Experiment as Experiment
from reactloop.lab.recordings import all_experiments as all_experiments
