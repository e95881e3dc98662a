"""Whether the first targets of a commit foresee the test that its author wrote."""
