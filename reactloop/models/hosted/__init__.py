"""Models behind an HTTP API: any OpenAI-compatible server, and Claude.

Start reading at compatible.py.
"""
