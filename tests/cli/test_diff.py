import json

from harness import CommandTest


def row(function, cost, **more):
    return {"file": "old/a.ra", "function": function, "target": "riscv64", "allocator": "greedy",
            "status": "ok", "instructions": 10, "cost": cost, "copies": 1, **more}


class Diff(CommandTest):
    def diff(self, old, new, *options, status):
        for name, rows in (("old.json", old), ("new.json", new)):
            self.write(name, json.dumps({"schema": 1, "results": rows}))
        done = self.ralab("diff", "old.json", "new.json", *options, status=status)
        return done.stdout + done.stderr

    def test_gains_and_regressions_are_listed_by_function(self):
        text = self.diff([row("up", 9), row("same", 5), row("down", 9)],
                         [row("down", 4), row("same", 5), row("up", 11), row("new", 1)], status=1)
        self.assertRegex(text, r"Gains\n.*\n +9\.0 +4\.0 +-50\.0% .* down\n")
        self.assertRegex(text, r"Regressions\n.*\n +9\.0 +11\.0 +\+20\.0% +FAILS .* up\n")
        self.assertIn("New results: 1", text)
        self.assertNotIn("same", text)

    def test_thresholds(self):
        old, new = [row("f", 9), row("g", 9)], [row("f", 11), row("g", 9)]
        self.diff(old, old, "--threshold", 0, "--mean-threshold", 0, status=0)
        self.diff(old, new, "--threshold", 20, status=0)
        self.diff(old, new, "--threshold", 19, status=1)
        self.diff(old, new, "--threshold", "inf", "--mean-threshold", 10, status=0)
        self.diff(old, new, "--threshold", "inf", "--mean-threshold", 9, status=1)
        self.diff(old, new, "--metric", "copies", status=0)

    def test_a_function_that_fails_or_is_gone_is_past_any_threshold(self):
        old = [row("f", 9), row("g", 9)]
        for new, word in (([row("f", 9), row("g", 0, status="invalid")], "invalid"),
                          ([row("f", 9)], "missing"), ([], "missing")):
            self.assertIn(word, self.diff(old, new, "--threshold", "inf", status=1))
        self.diff([row("f", None, status="gave-up")], [row("f", 9)], status=0)

    def test_an_unfinished_search_decides_nothing(self):
        self.assertIn("time limit", self.diff([row("f", 1, optimal=True)],
                                              [row("f", 9, optimal=False)], status=0))
        self.diff([row("f", 1, optimal=True)], [row("f", 9, optimal=True)], status=1)

    def test_reports_from_two_folders_pair_up(self):
        self.diff([row("f", 1)], [row("f", 9, file="/new/build/a.ra")], status=1)

    def test_an_allocator_that_was_not_run_again_is_left_out(self):
        self.diff([row("f", 1), row("f", 1, allocator="ilp")], [row("f", 1)], status=0)

    def test_two_allocators_pair_up(self):
        first, second = row("f", 1, allocator="v1.so"), row("f", 9, allocator="v2.so")
        self.assertIn("v1.so -> v2.so", self.diff([first], [second], status=1))
        both = [first, second]
        self.diff(both, both, "--old", "v1.so", "--new", "v2.so", status=1)
        self.diff(both, both, "--old", "v2.so", "--new", "v1.so", status=0)

    def test_reports_with_nothing_in_common_do_not_pass(self):
        self.assertIn("in common", self.diff([row("f", 1)], [row("g", 1)], status=2))

    def test_what_is_no_report_is_refused_with_its_place(self):
        good = json.dumps({"schema": 1, "results": [row("f", 1)]})
        self.write("good.json", good)
        for text, cause in (("", ":1:1: .*ends too soon"), (good[:70], ":1:71: .*ends too soon"),
                            ("[]", ":1:1: "), (good + "x", "more text"),
                            ('{"schema": 1,\n "results": [3]}', r":2:\d+: .*a result's"),
                            (good.replace('"schema": 1', '"schema": 2'), "schema 2")):
            self.write("bad.json", text)
            self.assertRegex(self.ralab("diff", "good.json", "bad.json", status=2).stderr, cause)
