"""Plots of a report whose figures are known."""

import json
import re
from xml.etree import ElementTree

from harness import CommandTest, needs

PLOTS = ["copies", "cost", "gap", "headline", "profile", "scaling", "tradeoff"]


def row(function, allocator, cost, seconds, **more):
    return {"file": "a.ra", "function": function, "target": "riscv64", "allocator": allocator,
            "status": "ok", "instructions": 100, "copies": 5, "cost": cost, "seconds": seconds,
            "gap": cost - 1, **more}


# Ours costs (3 + 1) / (7 + 1) on f and the same on g: the square root of a half.
ROWS = [row("f", "theirs", 7, 0.004), row("f", "ours", 3, 0.001),
        row("g", "theirs", 1, 0.004), row("g", "ours", 1, 0.001)]


@needs("gnuplot")
class Plots(CommandTest):
    def plot(self, rows, *arguments, **options):
        self.write("report.json", json.dumps({"schema": 1, "results": rows}))
        return self.ralab("plot", "report.json", *arguments, **options)

    def texts(self, rows, *arguments):
        picture = ElementTree.fromstring(self.plot(rows, "-o", "-", *arguments).stdout)
        return ["".join(text.itertext()).strip() for text in picture.iterfind(".//{*}text")]

    def test_every_plot_in_every_format(self):
        for suffix, start in [("svg", b"<?xml"), ("pdf", b"%PDF"), ("png", b"\x89PNG")]:
            self.plot(ROWS, "--format", suffix, "-o", suffix)
            paths = sorted((self.folder / suffix).iterdir())
            self.assertEqual([path.name for path in paths], [f"{name}.{suffix}" for name in PLOTS])
            self.assertEqual({path.read_bytes()[:len(start)] for path in paths}, {start})

    def test_bars_carry_the_ratios_to_the_baseline(self):
        self.assertLessEqual({"0.71", "0.25", "ratio to theirs"}, set(self.texts(ROWS)))
        self.assertLessEqual({"1.41", "4.00"}, set(self.texts(ROWS, "--baseline", "ours")))
        self.assertLessEqual({"100", "41.4", "50"}, set(self.texts(ROWS, "-p", "gap")))

    def test_a_failure_is_marked_and_never_counts_as_close_to_the_best(self):
        rows = ROWS[:3] + [{**ROWS[3], "status": "gave-up", "cost": None}]
        self.assertIn("0.50*", self.texts(rows))
        script = self.plot(rows, "-p", "profile", "--format", "gp", "-o", "-").stdout
        self.assertEqual(re.findall(r"^(\d) 1e9 (\d+)$", script, re.M), [("1", "100"), ("2", "50")])
        self.assertIn("<svg", self.run_program("gnuplot", input=script).stdout)

    def test_the_smallest_reports_plot(self):
        failed = {**row("f", "ours", 0, 0), "status": "gave-up"}
        for rows in ([row("f", "ours", 0, 0)], [failed], [ROWS[0], failed], ROWS[:1]):
            self.plot(rows)

    def test_names_stay_text(self):
        name = "`touch x`'\"@a <b>&_%s\\n\\140é"
        rows = [{**each, "allocator": each["allocator"][0] + name, "target": name} for each in ROWS]
        for plot in PLOTS:
            texts = self.texts(rows, "-p", plot)
            self.assertIn("o" + name, texts)
            self.assertTrue(name in texts or plot in ("profile", "scaling"))
        self.assertEqual(self.files(), ["report.json"])

    def test_what_cannot_be_plotted_is_said_and_leaves_no_file(self):
        unbounded = [{key: each[key] for key in each if key != "gap"} for each in ROWS]
        for rows, arguments, message in [([], [], "no results"), (ROWS, ["-a", "x"], "of 'x'"),
                                         (unbounded, ["-p", "gap"], "compare with ilp")]:
            self.assertIn(message, self.plot(rows, "-o", "a.svg", *arguments, status=2).stderr)
        self.assertIn("does not end in", self.plot(ROWS, "-o", "a.jpg", status=2).stderr)
        self.assertIn("install it", self.plot(ROWS, "-o", "a.svg", env={"PATH": "/none"},
                                              status=2).stderr)
        self.assertEqual(self.files(), ["report.json"])
