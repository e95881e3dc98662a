"""The command line: a thin edge over `blastradius.engine.workspace`."""
