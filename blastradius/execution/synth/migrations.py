"""The test that a Django project's migrations cover its models and have one head."""

from __future__ import annotations

from blastradius.execution.synth.drafts import Draft
from blastradius.execution.synth.targets import SynthTarget
from blastradius.frameworks.orm.storages import can_check_migrations
from blastradius.semantic.program import Program

_PATTERNS = ("migration-drift", "migration-conflict")
_IMPORTS = {
    "apps": "from django.apps import apps",
    "MigrationAutodetector": "from django.db.migrations.autodetector import MigrationAutodetector",
    "MigrationLoader": "from django.db.migrations.loader import MigrationLoader",
    "ProjectState": "from django.db.migrations.state import ProjectState",
    "override_settings": "from django.test import override_settings",
}
_BODY = (
    "with override_settings(MIGRATION_MODULES={}):  # test settings often switch migrations off\n"
    "    loader = MigrationLoader(None, ignore_no_migrations=True)",
    "assert loader.detect_conflicts() == {}",
    "detector = MigrationAutodetector(loader.project_state(), ProjectState.from_apps(apps))",
    "changes = detector.changes(loader.graph)",
    "missing = [step for app in changes if app in loader.migrated_apps for step in changes[app]]",
    "assert [step.describe() for migration in missing for step in migration.operations] == []",
)


def migration_drafts(targets: list[SynthTarget], program: Program) -> list[Draft]:
    """One for the whole project, since Django compares all models at once. It needs no database."""
    drifted = [
        target
        for target in targets
        if target.patterns.intersection(_PATTERNS) and can_check_migrations(program, target.symbol.path)
    ]
    about = "The migrations cover every model, and each app has one latest migration."
    return [
        Draft(
            target, "migration", "test_migrations_match_the_models", about, _BODY, ("regression",), _IMPORTS
        )
        for target in drifted[:1]
    ]
