"""Owns export definitions, their schedules and the right to run."""
