"""The core: a run, its steps and its answer. Start reading at recorder.py, which holds Run."""
