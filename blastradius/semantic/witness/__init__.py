"""pyrefly as a witness: a type checker that is asked about a few files of one revision."""
