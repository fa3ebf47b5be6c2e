"""Input past a stated limit is refused with its cause, within a gigabyte of memory."""

import json
import resource

from harness import RALAB, CommandTest

GIGABYTE = 1 << 30


def function(body, heading="f"):
    return f"ralab 1\ntarget ppc64le\nfunction {heading} {{\n{body}}}\n"


def numbered(template, count):
    return "".join(template.format(number) for number in range(count))


def target(**changes):
    return json.dumps({
        "ralab_target": 1, "name": "t", "files": [{"name": "f", "lanes": 1024}],
        "registers": [{"name": "r{0}", "count": 1024, "file": "f", "width": 8}],
        "classes": [{"name": "c", "members": ["r0"]}], **changes})


def many_classes(count, **members):
    return [{"name": f"c{number}", "members": ["r0..r1023"], **members} for number in range(count)]


TEXTS = {
    "at most 1000000 instructions": lambda: function("A\n" * 1_000_001),
    "at most 500000 blocks": lambda: function(numbered("b{}:\n", 500_001)),
    "at most 1000000 edges": lambda: function("successors: a" + ",a" * 1_000_000 + "\n"),
    "at most 4000000 operands": lambda: function(("A %a" + ",%a" * 999 + "\n") * 4001),
    "at most 65000 operands in one": lambda: function("A %a" + ",%a" * 65_000 + "\n"),
    "at most 1000000 virtual": lambda: function(numbered("A %a{0},%b{0}\n", 500_001)),
    "at most 1000000 edits": lambda: function("+prime $acc0\n" * 1_000_001, "f allocated"),
    "at most 999999": lambda: function("+spill slot.1000000 <- $x3\n", "f allocated"),
    "at most 4096 clobbers": lambda: function(numbered("clobber c{}: keeps all\n", 4097)),
    "at most 65536 changes": lambda: function("reserved: +$x0..$x31\n" * 65_537),
    "at most 256 lists": lambda: function(
        "".join(f"+prime $[v{a}, vsl{b}]\n" for a in range(1, 32) for b in range(9)),
        "f allocated"),
    "at most 65536 bytes": lambda: function("A\n", "f" * 65_537),
    "at most 64 MiB": lambda: function("A\n" + (";" * 1023 + "\n") * 65_536),
}

TARGETS = {
    "at most 4 MiB": lambda: target(name="t" * (4 << 20)),
    "maximum parsing depth": lambda: "[" * 100_000,
    "at most 1536 lanes": lambda: target(files=[{"name": n, "lanes": 1024} for n in "fg"]),
    "at most 65000 registers": lambda: target(
        registers=[{"name": "r{0}", "count": 65000, "file": "f", "width": 8}] * 2),
    "at most 4096 entries": lambda: target(classes=many_classes(4097)),
    "all lists together 2000000": lambda: target(classes=many_classes(4096)),
    "and a target 500000": lambda: target(classes=many_classes(500, subregisters=[
        {"name": f"s{number}_{{0}}", "count": 64, "class": "c0"} for number in range(16)])),
}


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (GIGABYTE, GIGABYTE))


class Limits(CommandTest):
    def assert_refused(self, name, cause):
        # A sanitizer reserves far more address space than the cap.
        sanitized = b"__asan_init" in RALAB.read_bytes()
        done = self.ralab("check", "in.ra", "in.ra", status=2,
                          preexec_fn=None if sanitized else cap_memory)
        self.assertRegex(done.stderr, rf"{name}:\d+:\d+: error: .*{cause}")

    def test_functions(self):
        for cause, text in TEXTS.items():
            with self.subTest(cause):
                self.write("in.ra", text())
                self.assert_refused("in.ra", cause)

    def test_targets(self):
        self.write("in.ra", 'ralab 1\ntarget "mine.json"\n')
        for cause, text in TARGETS.items():
            with self.subTest(cause):
                self.write("mine.json", text())
                self.assert_refused("mine.json", cause)
