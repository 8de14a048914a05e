"""Documents and messages that cross a service's border. No I/O."""
