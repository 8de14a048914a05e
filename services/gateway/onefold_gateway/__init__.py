"""The HTTP API and the web app. No business rules."""
