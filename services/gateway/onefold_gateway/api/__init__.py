"""The routes under /api/. Each turns a request into a command, or a view into a reply."""
