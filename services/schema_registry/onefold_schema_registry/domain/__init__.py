"""The registry's rules. No I/O."""
