"""What the sweeps share: running a tool, and results that outlast an interruption."""

import json
import os
import re
import resource
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RALAB_BUILD", ROOT / "build"))
LLVM = (ROOT / ".llvm-version").read_text().strip()


class Failure(Exception):
    pass


def run(command, seconds, **options):
    """The output. The limit is on processor time, so that a busy machine changes no result."""
    limited = ["prlimit", f"--cpu={seconds}", "--core=0", *map(str, command)]
    done = subprocess.run(limited, capture_output=True, **options)
    if done.returncode:
        raise Failure(find_cause(done.stderr.decode(errors="replace"))
                      or f"exit status {done.returncode}")
    return done.stdout


def find_cause(errors):
    found = re.search(r"\*\*\* Bad machine code.*\n- function.*|(error|ERROR): .*|Running pass '"
                      r"(?!Function Pass|CallGraph).*", errors)
    return " ".join(found[0].split())[:600] if found else ""


def add_arguments(parser, name):
    parser.add_argument("--plugin", type=Path, default=BUILD / "ralab-llvm.so")
    parser.add_argument("--results", type=Path, default=BUILD / "sweep" / f"{name}.jsonl",
                        help="jobs that have a result in this file are not run again")
    parser.add_argument("--retry", action="store_true", help="run only the jobs that went wrong")
    parser.add_argument("-j", type=int, default=os.cpu_count(), dest="jobs")


def complete(jobs, work, settings, settled):
    """A result for each job that has one. `work` gives its outcome and the cause."""
    settings.results.parent.mkdir(parents=True, exist_ok=True)
    settings.results.touch()
    rows = {row["key"]: row for row in map(json.loads, settings.results.read_text().splitlines())}
    if settings.retry:
        wanted = [job for job in jobs
                  if job.key in rows and rows[job.key]["outcome"] not in settled]
    else:
        wanted = [job for job in jobs if job.key not in rows]
    with settings.results.open("a", buffering=1) as file:
        def record(job):
            outcome, cause = work(job)
            rows[job.key] = {"key": job.key, "outcome": outcome, "cause": cause}
            file.write(json.dumps(rows[job.key]) + "\n")

        with ThreadPoolExecutor(settings.jobs) as pool:
            list(pool.map(record, wanted))
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"ran {len(wanted)} jobs in {usage.ru_utime + usage.ru_stime:.0f} s of processor time")
    return [(job, rows[job.key]) for job in jobs if job.key in rows]
