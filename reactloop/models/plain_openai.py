"""FORWARD"""

from reactloop.models.choosing import set_up_openai as set_up_openai
