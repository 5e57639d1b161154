"""Deciding whether an answer is right. verdicts.py scores a run, with the rule of rule.py."""
