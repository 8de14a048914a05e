"""The reconciliation, as SQL that runs in the warehouse. docs/identity.md gives its rules."""
