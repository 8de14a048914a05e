"""The onefold command: the only code that imports several services."""
