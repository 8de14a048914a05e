"""A label and a description for every field."""
