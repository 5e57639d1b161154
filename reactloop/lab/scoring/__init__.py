"""Deciding whether an answer is right. Start reading at verdicts.py."""
