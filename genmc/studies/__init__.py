"""The paper's experiments and ours, each as a `Study` that `evaluate.py` runs."""
