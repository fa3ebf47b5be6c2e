"""Runs each page's `sh` blocks, and checks the names in every other example."""

import os
import re
import shutil

from harness import BUILD, HAS_LLVM, PLUGIN, RALAB, ROOT, CommandTest

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
USES_LLVM = r"\bllc|\bclang|llvm-|\.(ll|mir|bc)\b|\.c --target"
OTHER_TOOLS = {r"\bparallel\b": "parallel", r"\bplot\b": "gnuplot", r"\bglpsol\b": "glpsol",
               r"\bqemu-": "qemu-aarch64"}
DEV_COMMANDS = {"test", "lint", "real-corpus", "wider-corpus", "held-out", "benchmark", "package",
                "build"}


def can_run(block):
    return (HAS_LLVM or not re.search(USES_LLVM, block)) and all(
        shutil.which(tool) for pattern, tool in OTHER_TOOLS.items() if re.search(pattern, block))


def script_of(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)
    script = "".join(block for block in blocks if can_run(block))
    return re.sub(r" +# exits (\d+).*", r" && exit 1 || test $? = \1", script)


class Docs(CommandTest):
    def lay_out_checkout(self, folder):
        (folder / "build").mkdir(parents=True)
        for name in ("corpus", "studies", "examples", "tests", "src", "plots", "docs"):
            (folder / name).symlink_to(ROOT / name)
        for built in (RALAB, PLUGIN, BUILD / "examples", *BUILD.glob("libralab.so*")):
            (folder / "build" / built.name).symlink_to(built)
        (folder / "dev").symlink_to(RALAB)

    def test_commands_run(self):
        for number, page in enumerate(PAGES):
            with self.subTest(page=page.name):
                folder = self.folder / str(number)
                self.lay_out_checkout(folder)
                self.run_program("bash", "-exo", "pipefail", "-c", script_of(page), cwd=folder,
                                 env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}",
                                      "PARALLEL_HOME": str(folder)})

    def test_examples_name_real_commands_and_options(self):
        overview = self.ralab("--help").stdout
        helps = {command: self.ralab(command, "--help").stdout
                 for command in re.findall(r"^  (\w+) ", overview, re.M)}
        texts = {page.name: "\n".join(re.findall(r"```.*?```|`[^`]+`", page.read_text(), re.S))
                 for page in PAGES}
        for name, text in {**texts, **helps}.items():
            calls = re.findall(r"(?:^ *|[`/] *|\$ )(?:ralab|dev) ([a-z][\w-]*)([^|&;`'\"#\n]*)",
                               text, re.M) if name in texts else re.findall(
                                   r"^  ralab ([a-z][\w-]*)([^|&;'\"\n]*)", text, re.M)
            for command, rest in calls:
                if command not in DEV_COMMANDS:
                    with self.subTest(page=name, call=command + rest):
                        self.assertIn(command, helps.keys())
                        for option in re.findall(r"(?<= )--[a-z][\w-]*", rest.split(" -- ")[0]):
                            self.assertRegex(helps[command] + "--help ", option + r"\s")

    def test_links_lead_somewhere_and_the_readme_lists_every_page(self):
        linked = set()
        for page in PAGES:
            for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
                self.assertTrue((page.parent / link).exists(), f"{page.name} links to {link}")
                linked.add((page.parent / link).resolve())
        self.assertEqual(set(PAGES[1:]) - linked, set())
