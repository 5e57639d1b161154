"""The embedded model. Start reading at embedded.py.

Its file is found (weights.py), downloaded (hub.py) or converted (convert.py), and then it runs in
llama.cpp (engine.py).
"""
