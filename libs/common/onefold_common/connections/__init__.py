"""Each customer's ways to reach their data: written by the gateway, read by workers."""
