"""BigQuery without Google: the real client, a stand-in for the API, ZetaSQL and bqemulator."""
