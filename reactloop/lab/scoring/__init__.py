"""Deciding whether an answer is right. Start reading at runs.py, and go on with verdicts.py."""
