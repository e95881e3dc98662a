"""Runs the pipeline on two snapshots and assembles the report. This package knows no output format."""
