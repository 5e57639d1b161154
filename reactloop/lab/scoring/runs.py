"""FORWARD"""

from reactloop.lab.scoring.verdicts import Scorer as Scorer
from reactloop.lab.scoring.verdicts import score_run as score_run
