"""Holds each customer's activated configuration, add-only and versioned."""
