"""The gate's rules. No I/O."""
