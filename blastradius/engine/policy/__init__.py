"""What a project decides about findings: its settings, its suppressions and its baseline."""
