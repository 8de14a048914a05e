"""Applying edits to a configuration, for the wizard and the registry alike. No I/O."""
