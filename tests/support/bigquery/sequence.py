"""How many statements a piece of work waits for, one after another."""

import threading
from contextlib import contextmanager
from unittest.mock import patch

from onefold_common.warehouse.bigquery.jobs import Jobs
from tests.support.bigquery.statements import split


class Sequence(threading.local):
    """Each statement of a script counts, BEGIN and COMMIT too. Of work done side by side, the
    longest strand counts."""

    def __init__(self):
        self.steps = []

    @property
    def clustering(self):
        return sum(step.startswith("cluster") for step in self.steps)

    @property
    def others(self):
        return len(self.steps) - self.clustering


@contextmanager
def measured():
    sequence, run, each = Sequence(), Jobs.run, Jobs.each

    def counted_run(jobs, text, step, max_bytes=None):
        sequence.steps += [step] * len(split(text))
        return run(jobs, text, step, max_bytes)

    def counted_each(jobs, work, items):
        strands = [[]]

        def strand(item):
            sequence.steps = []
            strands.append(sequence.steps)
            return work(item)

        results = each(jobs, strand, items)
        sequence.steps += max(strands, key=len)
        return results

    with patch.object(Jobs, "run", counted_run), patch.object(Jobs, "each", counted_each):
        yield sequence
