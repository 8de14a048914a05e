"""Keeps one profile per person, in the customer's warehouse."""
