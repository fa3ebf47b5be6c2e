"""Generated sources in the shapes that have made cliffs, for the search after more."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from common import LLC, Bench, Table
from emitted import Meter

CLANG = LLC.replace("llc", "clang")
SIZES = (8, 40, 160)
CPUS = {"x86_64": ["--target=x86_64-linux-gnu", "-march=x86-64-v3"],
        "ppc64le": ["--target=powerpc64le-linux-gnu", "-mcpu=pwr10"],
        "riscv64": ["--target=riscv64-linux-gnu", "-march=rv64gc"],
        "aarch64": ["--target=aarch64-linux-gnu"]}
DECLARATIONS = """
using word = unsigned long;
word work(word, word);
struct Guard { Guard(word); ~Guard(); word held; };
"""


def each(count: int, line: Callable[[int], str]) -> str:
    return "\n".join(map(line, range(count)))


def over_variables(count: int, body: str) -> str:
    """`body` may use v0 and up, which are loaded before it and stored after it."""
    return "\n".join([each(count, lambda n: f"word v{n} = data[{n}];"), body,
                      each(count, lambda n: f"data[{n}] = v{n};")])


def mix(n: int, count: int) -> str:
    return f"v{n % count} += v{(3 * n + 1) % count} ^ data[{n}];"


def cleanups(size: int) -> str:
    return over_variables(6, each(size, lambda n: f"Guard g{n}(v{n % 6}); v{(n + 1) % 6} += "
                                                  f"work(g{n}.held, v{(n + 2) % 6});"))


def catches(size: int) -> str:
    tries = each(size, lambda n: f"try {{ v{n % 8} += work(v{(n + 3) % 8}, {n}); }} "
                                 f"catch (...) {{ {mix(n + 1, 8)} }}")
    return over_variables(8, f"while (count--) {{ {tries} }}")


def one_catch(size: int) -> str:
    calls = each(size, lambda n: f"v{n % 8} += work(v{(n + 3) % 8}, {n});")
    return over_variables(8, f"while (count--) try {{ {calls} }} catch (...) {{ v0++; }}")


def handler(n: int) -> str:
    return f"v{n % 10} = work(v0, {n});" if n % 8 == 7 else mix(n, 10)


def threaded(size: int) -> str:
    labels = each(size, lambda n: f"&&h{n},")
    handlers = each(size, lambda n: f"h{n}: {handler(n)} goto *table[data[count++]];")
    return over_variables(10, f"static void *const table[] = {{{labels} &&end}};\n{handlers} end:")


def switch(size: int) -> str:
    cases = each(size, lambda n: f"case {n}: {handler(n)} break;")
    return over_variables(10, f"while (count--) switch (data[count]) {{ {cases} }}")


def nests(size: int) -> str:
    depth = size.bit_length() + 2
    opening = each(depth, lambda n: f"for (word i{n} = 0; i{n} < data[{n}]; i{n}++) {{ "
                                    f"v{n} += i{n}; {mix(n, depth)}")
    return over_variables(depth, opening + "data[count] = v0;" + "}" * depth)


def rare_calls(size: int) -> str:
    steps = each(size, lambda n: f"{mix(n, size)} if (v{n} == count) v{n} = work(v0, {n});")
    return over_variables(size, f"while (count--) {{ {steps} }}")


def rotations(size: int) -> str:
    rounds = each(4 * size, lambda n: f"v{n % size} = __builtin_rotateleft64(v{n % size} + "
                                      f"v{(7 * n + 3) % size}, {n % 31 + 1});")
    return over_variables(size, f"while (count--) {{ {rounds} }}")


ANYWHERE = [switch, nests, rare_calls, rotations]
ON_CPUS = [cleanups, catches, one_catch, threaded]


def compiled(bench: Bench, target: str) -> Path:
    functions = [f'extern "C" void {shape.__name__}_{size}(word *data, word count) {{\n'
                 f"{shape(size)}\n}}\n"
                 for shape in ANYWHERE + ON_CPUS * (target in CPUS) for size in SIZES]
    source = bench.scratch / f"shapes-{target}.cpp"
    source.write_text("".join([DECLARATIONS, *functions]))
    machine = CPUS.get(target, ["--target=amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib"])
    module = source.with_suffix(".ll")
    bench.run(CLANG, *machine, "-O2", "-S", "-emit-llvm", source, "-o", module)
    return module


def cliffs(bench: Bench) -> Iterator[Table]:
    modules = bench.each(lambda target: [compiled(bench, target)], bench.targets)
    meter = Meter(replace(bench, modules=dict(zip(bench.targets, modules))))
    for table in meter.cliffs():
        yield replace(table, name=f"shapes-{table.name}",
                      title=f"{table.title} in generated shapes")
