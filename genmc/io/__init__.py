"""Users' files in, arrays with coordinates out.

Nothing that a file leaves open is guessed: the message asks for it, and names the setting in `backticks`.
Libraries for single formats load inside the functions that use them, to keep start-up short.
"""
