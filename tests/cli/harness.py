"""What the command-level tests share."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

try:
    import jsonschema
except ImportError:
    jsonschema = None

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RALAB_BUILD", ROOT / "build"))
RALAB = BUILD / "ralab"
PLUGIN = BUILD / "ralab-llvm.so"
CORPUS = ROOT / "corpus"
LLVM_MAJOR = (ROOT / ".llvm-version").read_text().strip()


def llvm_tool(name):
    return f"{name}-{LLVM_MAJOR}"


LLC, CLANG = llvm_tool("llc"), llvm_tool("clang")


def needs(*programs):
    """Skips a test or a class unless these programs are installed."""
    missing = [program for program in programs if not shutil.which(program)]
    return unittest.skipIf(missing, f"needs {', '.join(missing)}")


HAS_LLVM = PLUGIN.exists() and bool(shutil.which(LLC))
needs_llvm = unittest.skipUnless(HAS_LLVM, f"needs LLVM {LLVM_MAJOR} and the plugin")


class CommandTest(unittest.TestCase):
    """Runs commands in `self.folder`, which is empty at the start of each test."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="ralab-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def run_program(self, *command, status=0, **options):
        """Asserts the exit status, unless it is None. Options go to subprocess.run."""
        options = {"cwd": self.folder, "timeout": 600, "capture_output": True, **options}
        done = subprocess.run([str(word) for word in command], encoding="utf-8",
                              errors="replace", **options)
        if status is not None:
            self.assertEqual(done.returncode, status, f"{done.args}\n{done.stdout}{done.stderr}")
        return done

    def ralab(self, *arguments, **options):
        return self.run_program(RALAB, *arguments, **options)

    def compare(self, *arguments, **options):
        """The report of `ralab compare`."""
        return self.parse_report(self.ralab("compare", *arguments, "--json", "-", **options).stdout)

    def parse_report(self, text):
        """Holds every report that a test reads to the schema."""
        report = json.loads(text)
        if jsonschema:
            schema = json.loads((ROOT / "docs/report.schema.json").read_text())
            jsonschema.validate(report, schema)
        return report

    def read_report(self, name):
        return self.parse_report((self.folder / name).read_text())

    def write_script(self, name, text):
        path = self.write(name, f"#!/bin/bash\n{text}\n")
        path.chmod(0o755)
        return path

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())


def untimed(report):
    """All of a report that must be the same on every run."""
    for row in report["results"] + report["summary"]:
        row.pop("seconds")
        row.pop("time_ratio", None)
    return report
