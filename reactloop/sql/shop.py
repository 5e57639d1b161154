"""FORWARD"""

from reactloop.sql.database import sample_shop as sample_shop
