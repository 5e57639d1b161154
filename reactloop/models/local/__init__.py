"""The embedded model: fetching it, converting it, running it and serving it to a class.

Start reading at embedded.py, or at endpoint.py for `reactloop serve`.
"""
