"""Reads a dataset and drafts its configuration."""
