"""`onefold`, with work that waits halfway for as long as a file called `hold` exists.

A small shop is analysed and loaded in a blink, too fast to try the pages shown meanwhile.
"""

import time
from pathlib import Path

from onefold.main import main
from onefold_common.messaging.service import JobContext

HOLD = Path("hold")
send = JobContext.send


def is_halfway(message):
    progress, tables = getattr(message, "progress", None), getattr(message, "tables", ())
    return (progress and progress.counts) or any(table.status == "done" for table in tables)


def send_and_wait(context, message):
    send(context, message)
    while is_halfway(message) and HOLD.exists():
        context.check()
        time.sleep(0.05)


if __name__ == "__main__":
    JobContext.send = send_and_wait
    main()
