"""One small protocol over DuckDB and BigQuery, and the SQL that both run."""
