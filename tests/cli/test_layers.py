"""The source keeps its shape: layers point one way, and no module includes itself in a circle."""
import graphlib
import json
import os
import re
import shlex
import subprocess
import unittest
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TYPE_NAME = re.compile(r"^(?:\} |typedef [^;{]*[ *])(\w+);", re.M)
SOURCES = [path for folder in ("src", "constraints", "alloc") for path in (ROOT / folder).rglob("*")
           if path.suffix in (".c", ".cpp", ".h")]


def includes(path):
    for name in re.findall(r'^#include "(.*)"', path.read_text(), re.M):
        places = [ROOT / name, ROOT / "src" / name, ROOT / "src/include" / name, path.parent / name]
        yield name, next(place for place in places if place.exists())


def compiles_with(source, header):
    """Whether the build's own command for a source would let it include the header."""
    commands = json.loads(Path(os.environ["RALAB_BUILD"], "compile_commands.json").read_text())
    entry = next(entry for entry in commands if Path(entry["file"]).resolve() == ROOT / source)
    words = shlex.split(entry["command"])
    command = [*words[:words.index("-o")], "-fsyntax-only", "-x", "c", "-"]
    return subprocess.run(command, input=f"#include <{header}>\n", text=True, capture_output=True,
                          cwd=entry["directory"], check=False).returncode == 0


class Layers(unittest.TestCase):
    def test_a_backward_include_does_not_build(self):
        for source, earlier, later in [
                ("src/support/sort.c", "support/vec.h", "target/target.h"),
                ("constraints/checker.c", "ir/function.h", "analysis/liveness.h"),
                ("constraints/cost.c", "analysis/flow.h", "alloc/allocator.h"),
                ("alloc/spill/spill.c", "alloc/stages.h", "alloc/greedy/greedy.h"),
                ("alloc/registry.c", "alloc/recipes.h", "api/handles.h")]:
            with self.subTest(source):
                self.assertTrue(compiles_with(source, earlier))
                self.assertFalse(compiles_with(source, later))

    def test_no_include_goes_round_the_layers(self):
        apart = {ROOT / "src/cli", ROOT / "src/llvm"}
        for path in SOURCES:
            for name, found in includes(path):
                self.assertNotIn("..", name, path)
                self.assertLess(len(apart & {*path.parents, *found.parents}), 2, f"{path}: {name}")

    def test_modules_include_each_other_in_no_circle(self):
        """A module is a source and its header."""
        uses = defaultdict(set)
        for path in SOURCES:
            module = path.with_suffix("")
            uses[module] |= {found.with_suffix("") for _, found in includes(path)} - {module}
        try:
            graphlib.TopologicalSorter(uses).prepare()
        except graphlib.CycleError as error:
            self.fail(" <- ".join(str(module.relative_to(ROOT)) for module in error.args[1]))

    def test_no_two_headers_define_one_type_name(self):
        homes = defaultdict(list)
        for path in SOURCES:
            if path.suffix == ".h":
                for name in set(TYPE_NAME.findall(path.read_text())):
                    homes[name].append(str(path.relative_to(ROOT)))
        self.assertEqual({name: paths for name, paths in homes.items() if len(paths) > 1}, {})
