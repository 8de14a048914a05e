"""The warehouse protocol on BigQuery, through google-cloud-bigquery."""
