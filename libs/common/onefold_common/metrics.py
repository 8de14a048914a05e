"""Prometheus metrics. Labels name services and message types, never customers or values.

Prometheus takes the labels `service` and `job` for itself, so a service is a `component` here.
"""

from prometheus_client import Counter, Gauge, Histogram

MESSAGES = Counter("onefold_messages", "Messages handled", ["component", "type", "result"])
HANDLER_SECONDS = Histogram("onefold_handler_seconds", "Time to handle a message", ["component"])
DEAD_LETTERS = Counter("onefold_dead_letters", "Messages set aside", ["component", "reason"])
JOB_SECONDS = Histogram(
    "onefold_job_seconds",
    "Time that jobs ran",
    ["component", "type", "result"],
    buckets=(0.1, 0.5, 1, 5, 15, 60, 300, 900, 3600, 4 * 3600),
)
JOBS_RUNNING = Gauge("onefold_jobs_running", "Jobs running in this process", ["component"])
JOB_BACKLOG = Gauge(
    "onefold_job_backlog", "Lanes with a job waiting or running, over all replicas", ["component"]
)
MESSAGE_BACKLOG = Gauge(
    "onefold_message_backlog", "Messages that this process has yet to read", ["component"]
)
OUTBOX_BACKLOG = Gauge(
    "onefold_outbox_backlog", "Customers with messages saved but not yet published", ["component"]
)
