"""What the command-level tests share. Run one with `/usr/bin/python3 -m unittest` in this folder."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RALAB_BUILD", ROOT / "build"))
RALAB = BUILD / "ralab"
PLUGIN = BUILD / "ralab-llvm.so"
CORPUS = ROOT / "corpus"


def needs(*programs):
    """Skips a test or a class unless these programs are installed."""
    missing = [program for program in programs if not shutil.which(program)]
    return unittest.skipIf(missing, f"needs {', '.join(missing)}")


HAS_LLVM = PLUGIN.exists() and bool(shutil.which("llc-22"))
needs_llvm = unittest.skipUnless(HAS_LLVM, "needs LLVM 22 and the plugin")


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
        return json.loads(self.ralab("compare", *arguments, "--json", "-", **options).stdout)
