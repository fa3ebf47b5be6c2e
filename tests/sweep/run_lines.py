"""Turns the RUN lines of LLVM's CodeGen tests into compilations that reach the allocator."""

import hashlib
import re
import shlex
from collections import Counter
from pathlib import Path
from typing import NamedTuple

TARGETS = ["AArch64", "AMDGPU", "PowerPC", "RISCV", "X86"]
REPRODUCER = ["crash", "fuzz", "llvm-stress"]
# The commands that may prepare llc's input.
FILTERS = {"sed", "cat", "opt", "llvm-as"}
TAKE_A_WORD = {"o", "mtriple", "march", "mcpu", "mattr", "target-abi", "filetype", "stop-after",
               "stop-before", "start-after", "start-before", "run-pass", "passes", "x",
               "debug-only", "print-after", "print-before", "relocation-model", "code-model"}
# These change only what is printed, or stop the compiler early.
DROPPED = re.compile(r"o|stop-.*|debug|debug-only|debug-pass|stats|print-.*|asm-verbose"
                     r"|verify-machineinstrs|verify-regalloc|show-mc-encoding|pass-remarks.*"
                     r"|ppc-asm-full-reg-names|ppc-vsr-nums-as-vr|riscv-no-aliases|filetype"
                     r"|aarch64-neon-syntax|simplify-mir")
OTHER_TARGET = re.compile(r"-m(triple|arch)=(r600|x86(?![-_]64)|i.86|arm(?!64)|thumb)")


class Job(NamedTuple):
    test: str
    filters: tuple
    flags: tuple

    @property
    def target(self):
        return self.test.split("/")[0]

    @property
    def key(self):
        return hashlib.sha1(repr(tuple(self)).encode()).hexdigest()[:12]


def commands(text):
    joined = "\n".join(re.findall(r"RUN:(.*)", text))
    return re.sub(r"\\\s*\n", " ", joined).splitlines()


def split_pipeline(command):
    lexer = shlex.shlex(command.replace("2>&1", ""), posix=True, punctuation_chars="|<>&;")
    lexer.whitespace_split, lexer.commenters = True, ""
    stages = [[]]
    for word in lexer:
        if word in ("|", "|&", "&&", "||", ";"):
            stages.append([])
        else:
            stages[-1].append(word)
    return stages


def read_flags(words):
    """Each as one word, with one dash. None if llc reads a file that another line has made."""
    flags, rest = [], iter(words)
    for word in rest:
        if word in (">", ">>", ">&", "&>"):
            next(rest, None)
        elif word.startswith("-") and word != "-":
            name, equals, value = word.lstrip("-").partition("=")
            if not equals and name in TAKE_A_WORD:
                equals, value = "=", next(rest, "")
            if not DROPPED.fullmatch(name):
                flags.append(f"-{name}{equals}{value}")
        elif "%" in word and word != "%s":
            return None
        elif word not in ("<", "%s", "-", "2") and flags:
            flags[-1] += f"={word}"
    return flags


def read_job(test, command, triple):
    """A job, or the reason why the line gives none. `triple` is the file's own."""
    try:
        stages = split_pipeline(re.sub(r"^\s*%if[^{]*%\{|%\}.*", "", command))
    except ValueError:
        return "needs more of the test runner"
    position = next((i for i, stage in enumerate(stages) if "llc" in stage[:3]), None)
    if position is None:
        return "needs more of the test runner"
    if stages[position][0] != "llc":
        return "expects llc to fail"
    flags = read_flags(stages[position][1:])
    filters = tuple(tuple(word for word in stage if word != "<") for stage in stages[:position])
    words = [word for stage in filters for word in stage] + (flags or [])
    if flags is None or any(stage[0] not in FILTERS for stage in filters) or any(
            re.search(r"%[tTSp{]|^>", word) for word in words):
        return "needs more of the test runner"
    if any(re.match(r"-(run-pass|passes)\b", flag) for flag in flags):
        return "runs single passes"
    targets = [flag for flag in flags if re.match("-m(triple|arch)=", flag)]
    if any(map(OTHER_TARGET.match, targets or [f"-mtriple={triple}"])):
        return "is for another architecture"
    if test.endswith(".mir") and not any(flag.startswith("-x=") for flag in flags):
        flags.append("-x=mir")
    # LLVM takes the last of a repeated option, so equal names keep their order.
    return Job(test, filters, tuple(sorted(flags, key=lambda flag: flag.partition("=")[0])))


def is_reproducer(path, text):
    """By its name, or by a comment that is no directive."""
    text = text.lower()
    return any(word in path.name.lower() or
               (word in text and re.search(rf"(?m)^\s*[;#](?!\s*[\w-]+:).*{word}", text))
               for word in REPRODUCER)


def find_jobs(folder: Path):
    """The jobs, in an order of which any start is a fair sample, and the lines left out."""
    jobs, left_out = {}, Counter()
    for path in (path for target in TARGETS for path in sorted((folder / target).rglob("*"))):
        if path.suffix not in (".ll", ".mir"):
            continue
        text = path.read_text(errors="replace")
        reproducer = is_reproducer(path, text)
        triple = "".join(re.findall(r'(?m)^\s*target triple *= *"(.*)"', text)[:1])
        for command in commands(text):
            if not re.search(r"(^|[\s|])llc\s", command):
                continue
            job = ("is a crash or fuzz reproducer" if reproducer
                   else read_job(str(path.relative_to(folder)), command, triple))
            if isinstance(job, str):
                left_out[job] += 1
            elif jobs.setdefault(job.key, job) is not job:
                left_out["repeats another line"] += 1
    return [jobs[key] for key in sorted(jobs)], left_out
