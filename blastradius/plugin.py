"""All that a package which adds a pattern may rely on. See docs/plugins.md."""

from blastradius.rules.shared.plugin_api import CallSite, Change, Definition, Finding, Patch, finding

__all__ = ["CallSite", "Change", "Definition", "Finding", "Patch", "finding"]
