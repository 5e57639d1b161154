"""The lab's page: edit the prompt, and see two runs side by side.

The browser keeps the student's Draft, and sends it with every request (static/lab.js). The server
does what the request asks (state.py), and draws the whole page from the result (view.py).
"""
