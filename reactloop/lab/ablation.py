"""FORWARD"""

from reactloop.lab.evaluation import ablate as ablate
