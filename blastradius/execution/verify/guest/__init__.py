"""The code that runs inside the project's own interpreter.

It is copied into the scratch folder, so it needs Python 3.8, the standard library and the runner, no more:
nothing here may import the rest of blastradius, and its files import one another relatively.
"""
