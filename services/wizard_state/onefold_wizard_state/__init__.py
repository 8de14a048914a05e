"""Holds each customer's draft from Connect to Activate."""
