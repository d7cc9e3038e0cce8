"""The long fault test: python -m tests.faults --kills 200 --seed 1"""

# ruff: noqa: T201

import argparse
import logging
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from pprint import pformat

from tests.faults.cluster_run import ClusterRun
from tests.faults.invariants import breaches, never_tried
from tests.faults.run import Run
from tests.support.services import running_postgres


def _counts(counter):
    return ", ".join(f"{count} {name}" for name, count in sorted(counter.items()))


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--postgres", action="store_true", help="On a scratch PostgreSQL, not SQLite.")
    parser.add_argument("--cluster", action="store_true", help="With two workers, PostgreSQL and Redis.")
    parser.add_argument("--keep", action="store_true", help="Keep the home and the log in any case.")
    options = parser.parse_args()
    # The test's own clients would print a traceback now and then, as their sockets are cut under them.
    logging.getLogger("websockets.client").setLevel(logging.CRITICAL)
    home, began = Path(tempfile.mkdtemp(prefix="mofox-faults-")), time.monotonic()
    with ExitStack() as stack:
        if options.cluster:
            run = ClusterRun(home, options.seed, stack.enter_context(running_postgres()))
        else:
            url = stack.enter_context(running_postgres()).new_database() if options.postgres else None
            run = Run(home, options.seed, DATABASE_URL=url)
        print(f"The home and the log are in {home}, and stay there if something is found.")
        stack.callback(lambda: (home / "server.log").write_text(run.output, encoding="utf-8"))
        records = run.play(options.kills, lambda: print(".", end="", file=sys.stderr, flush=True))
    found, evidence = breaches(run.evidence, records), run.evidence
    lines = [
        f"\nSeed {options.seed}, {time.monotonic() - began:.0f} s",
        f"Faults: {_counts(run.tally)}",
        f"Acknowledged: {len(evidence.acknowledged)} messages, {len(evidence.decided)} decisions",
        f"Also: {len(evidence.events)} events, {len(evidence.erased)} erasures",
        f"Reminders: {len(records.reminders_sent)}. Documents replaced or removed: {len(evidence.unshelved)}",
        f"Replies to platforms: {_counts(Counter(state for _, state in records.deliveries))}",
        f"Actions that started: {len(evidence.runs)}",
        f"Stored messages: {_counts(Counter(state for _, state, _ in records.messages))}",
        f"Stored calls: {_counts(Counter(status for _, status, _, _ in records.calls))}",
        f"Breaches: {len(found)}",
    ]
    untried = [f"This run is too short: it never saw {what}." for what in never_tried(evidence, records)]
    print("\n".join([*lines, *found, *untried]))
    if found or untried:
        (home / "evidence.txt").write_text(pformat([evidence, records]), encoding="utf-8")
        sys.exit(1)
    if not options.keep:
        shutil.rmtree(home)


main()
