"""The only code that runs the analyzed project: in a child process, on a scratch copy."""
