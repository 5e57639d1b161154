"""Models behind an HTTP API: any OpenAI-compatible server, and Claude.

Start reading at compatible.py. It sends a request (connection.py), and turns the response into a
Reply (completions.py). If that fails, it changes the request (parameters.py), or tries again, or
says what is wrong (faults.py).
"""
