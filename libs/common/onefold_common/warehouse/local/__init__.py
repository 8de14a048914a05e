"""Sources on this machine: a folder of files, or a DuckDB database."""
