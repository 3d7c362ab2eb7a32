"""Compares `reprobridge claims extract` with a script in which the PDF library only reads the words.

python -m benchmarks.extraction_speed PDF...

Both are whole processes, imports included. Each figure is the least processor time of three runs.
"""

import argparse
import resource
import subprocess
import sys
from pathlib import Path

WORDS = "import sys, pdfplumber; print(len([p.extract_words() for p in pdfplumber.open(sys.argv[1]).pages]))"
RUNS = 3


def run(command):
    """The processor time, and what was printed."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, printed


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("papers", type=Path, nargs="+")
    extract = [Path(sys.executable).with_name("reprobridge"), "claims", "extract"]
    for path in parser.parse_args().papers:
        words, pages = min(run([sys.executable, "-c", WORDS, path]) for _ in range(RUNS))
        whole, _ = min(run([*extract, path]) for _ in range(RUNS))
        print(
            f"{path.name}: {int(pages)} pages, words {words:.2f} s, claims {whole:.2f} s, "
            f"{whole / words:.2f} times"
        )


if __name__ == "__main__":
    main()
