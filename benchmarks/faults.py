"""A long run of the cluster's fault test: python -m benchmarks.faults [--faults N] [--seed N]"""

import argparse
import asyncio
import json
import tempfile
from pathlib import Path

from tests.clusters import run_with_faults

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--papers", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="Keep the processes' homes and output in this new folder.")
    options = vars(parser.parse_args())
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(asyncio.run(run_with_faults(options.pop("keep") or Path(scratch), **options))))
