"""What identity resolution keeps in a target, and how others read it."""
