"""The queries that turn a dataset into facts. Only counts and masked shapes come back."""
