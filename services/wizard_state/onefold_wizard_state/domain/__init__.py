"""The wizard's rules. No I/O."""
