"""The bus, state, jobs and timers that every service runs on."""
