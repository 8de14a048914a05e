"""The web app: pages drawn from the services' views. Edits go through the public API."""
