"""FORWARD"""

from reactloop.lab.results import sign_test as sign_test
