"""Runs the AMDGPU assembly of the shaders in shaders.py, thread by thread under the exec mask.

It knows nothing of ralab, and takes what each instruction does from the ISA. Floating point and
samples are hashes of their inputs, as only the way of the values matters.
"""

import functools
import operator
import random
import re

WORD = 0xFFFFFFFF
MOST_STEPS = 100000
IGNORED = re.compile(
    r"s_(waitcnt|wait_|nop|clause|delay_alu|\w*inst_prefetch|getpc|load_|bitset)|exp")
NAMED = {"vcc": (106, 2), "vcc_lo": (106, 1), "vcc_hi": (107, 1), "null": (124, 2),
         "exec": (126, 2), "exec_lo": (126, 1), "exec_hi": (127, 1)}
RELATIONS = {"eq": operator.eq, "ne": operator.ne, "lg": operator.ne, "lt": operator.lt,
             "le": operator.le, "gt": operator.gt, "ge": operator.ge}
LOGIC = {"and": operator.and_, "or": operator.or_, "xor": operator.xor,
         "andn2": lambda a, b: a & ~b, "and_not1": lambda a, b: a & ~b,
         "orn2": lambda a, b: a | ~b, "or_not1": lambda a, b: a | ~b}


def digest(*words):
    return hash((*words, 1)) >> 8 & WORD


def fma(a, b, c):
    return digest(min(a, b), max(a, b), c)


ARITHMETIC = {
    **LOGIC, "mov": lambda a: a, "not": operator.inv, "add": operator.add, "sub": operator.sub,
    "subrev": lambda a, b: b - a, "mul_lo": operator.mul, "mul": operator.mul,
    "mad": lambda a, b, c: a * b + c, "fma": fma, "fmac": fma, "fmaak": fma, "fmamk": fma,
    "add3": lambda a, b, c: a + b + c, "xor3": lambda a, b, c: a ^ b ^ c,
    "xad": lambda a, b, c: (a ^ b) + c, "lshl_add": lambda a, b, c: (a << b % 32) + c,
    "add_lshl": lambda a, b, c: a + b << c % 32, "bfi": lambda a, b, c: a & b | ~a & c,
    "lshl": lambda a, b: a << b % 32, "lshr": lambda a, b: a >> b % 32,
    "lshlrev": lambda a, b: b << a % 32, "lshrrev": lambda a, b: b >> a % 32,
    "bfe": lambda a, b, c=None: a >> b % 32 & (1 << (b >> 16 if c is None else c)) - 1,
}


@functools.cache
def register(text):
    """The file, the first number and the count; None for a constant."""
    if text in NAMED:
        return "s", *NAMED[text]
    found = re.fullmatch(r"([sv])\[?(\d+)(?::(\d+)\])?", text)
    return found and (found[1], int(found[2]), int(found[3] or found[2]) - int(found[2]) + 1)


def functions(assembly):
    """The lines of each, by name."""
    return {name: body.splitlines() for name, body in
            re.findall(r"^(\w+): +; @\1\n(.*?)^\.Lfunc_end", assembly, re.M | re.S)}


class Wave:
    """Every register starts with noise, which is also the shader's input."""

    def __init__(self, size, seed):
        noise = random.Random(seed)
        self.threads = range(size)
        self.size = size
        self.scalars = [noise.getrandbits(32) for _ in range(128)]
        self.seed = seed
        self.vectors = {}
        self.scratch = {}
        self.stores = []
        self.scc = False
        self.exec_name = "exec" if size == 64 else "exec_lo"
        self.set_scalar(self.exec_name, noise.getrandbits(size) | 1)

    def scalar(self, text):
        if not register(text):
            return int(text, 0)
        _, first, count = register(text)
        return sum(self.scalars[first + n] << 32 * n for n in range(count))

    def set_scalar(self, text, value):
        _, first, count = register(text)
        self.scalars[first:first + count] = [value >> 32 * n & WORD for n in range(count)]
        return self.scalar(text)

    def active(self):
        mask = self.scalar(self.exec_name)
        return [t for t in self.threads if mask >> t & 1]

    def lanes(self, number):
        if number not in self.vectors:
            self.vectors[number] = [digest(self.seed, number, t) for t in self.threads]
        return self.vectors[number]

    def words(self, text):
        """For each word of the operand, its value in each thread."""
        texts = text[1:-1].split(", ") if text.startswith("[") else [text]
        found = []
        for part in texts:
            file, first, count = register(part) or (None, 0, 1)
            found += [self.lanes(first + n) if file == "v" else
                      [self.scalar(part) >> 32 * n & WORD] * self.size for n in range(count)]
        return found

    def vector(self, text):
        return [sum(word << 32 * n for n, word in enumerate(words))
                for words in zip(*self.words(text))]

    def set_vector(self, text, values):
        for n, lanes in enumerate(self.words(text)):
            for t in self.active():
                lanes[t] = values[t] >> 32 * n & WORD

    def run_scalar(self, name, to, *sources):
        values = [self.scalar(source) for source in sources]
        if name.startswith("cmp_"):
            self.scc = RELATIONS[name[4:]](self.scalar(to) & WORD, values[0] & WORD)
        elif name.startswith("bitcmp"):
            self.scc = self.scalar(to) >> values[0] & 1 == int(name[-1])
        elif name in ("mov", "movk", "cselect"):
            self.set_scalar(to, values[0 if self.scc else -1])
        elif name == "wqm":
            self.scc = self.set_scalar(to, sum(15 << t for t in self.threads[::4]
                                               if values[0] >> t & 15)) != 0
        elif name.endswith("_saveexec"):
            saved = self.scalar(self.exec_name)
            mask = LOGIC[name.removesuffix("_saveexec")](values[0], saved)
            self.scc = self.set_scalar(self.exec_name, mask) != 0
            self.set_scalar(to, saved)
        elif name != "addc":
            self.scc = self.set_scalar(to, ARITHMETIC[name](*values)) != 0

    def permute(self, values, pattern):
        """A thread that is off supplies zero."""
        order = [int(digit) for digit in re.findall(r"\d", pattern)[:4]]
        active = set(self.active())
        sources = [t - t % 4 + order[t % 4] for t in self.threads]
        return [values[source] if source in active else 0 for source in sources]

    def compare(self, name, operands):
        kind, relation = name.split("_")
        a, b = map(self.vector, operands[-2:])
        mask = sum(RELATIONS[relation](a[t], b[t]) << t for t in self.active())
        self.set_scalar(self.exec_name if kind == "cmpx" else operands[0], mask)

    def evaluate(self, name, operands, modifiers):
        if name == "cndmask":
            mask = self.scalar(operands[3] if len(operands) > 3 else "vcc")
            choices = self.vector(operands[1]), self.vector(operands[2])
            return [choices[mask >> t & 1][t] for t in self.threads]
        if name.startswith("mbcnt"):
            below = [min(t, 32) if name.endswith("lo") else max(t - 32, 0) for t in self.threads]
            return list(map(operator.add, below, self.vector(operands[2])))
        sources = operands[2:] if name == "mad" else operands[1:] + operands[:1] * (name == "fmac")
        values = [self.vector(source) for source in sources]
        if modifiers.startswith("quad_perm"):
            values[0] = self.permute(values[0], modifiers)
        return list(map(ARITHMETIC[name], *values))

    def run_vector(self, name, operands, modifiers):
        if name.startswith("cmp"):
            self.compare(name, operands)
        elif name == "readfirstlane":
            self.set_scalar(operands[0], self.vector(operands[1])[(self.active() + [0])[0]])
        elif name == "readlane":
            self.set_scalar(operands[0], self.vector(operands[1])[self.scalar(operands[2])])
        elif name == "writelane":
            self.words(operands[0])[0][self.scalar(operands[2])] = self.scalar(operands[1]) & WORD
        elif name == "swap":
            a, b = map(self.vector, operands)
            self.set_vector(operands[0], b)
            self.set_vector(operands[1], a)
        else:
            self.set_vector(operands[0], self.evaluate(name, operands, modifiers))

    def sample(self, to, address):
        """It reads the whole quad, whether or not those threads are on."""
        coordinates = list(zip(*self.words(address)))
        texels = [digest(t, *coordinates[t - t % 4:t - t % 4 + 4]) for t in self.threads]
        self.set_vector(to, [texel << 32 | texel ^ 1 for texel in texels])

    def access_memory(self, opcode, operands, modifiers):
        """The shaders' own stores are coherent, and the rest are spills and reloads."""
        if "glc" in modifiers:
            data, address = self.vector(operands[0]), self.vector(operands[1].replace("off", "0"))
            self.stores += [(t, address[t], data[t]) for t in self.active()]
            return
        offset = re.search(r"offset:(\d+)", modifiers)
        for n, lanes in enumerate(self.words(operands[opcode.startswith("scratch_store")])):
            slot = self.scratch.setdefault((int(offset[1]) if offset else 0) + 4 * n,
                                           [0] * self.size)
            to, source = (slot, lanes) if "store" in opcode else (lanes, slot)
            for t in self.active():
                to[t] = source[t]

    def is_taken(self, opcode):
        if opcode == "s_branch":
            return True
        flag, sense = re.fullmatch(r"s_cbranch_(scc|vcc|exec)(\w+)", opcode).groups()
        value = self.scc if flag == "scc" else self.scalar(flag) % (1 << self.size)
        return bool(value) == (sense in ("1", "nz"))

    def step(self, line):
        opcode, name, operands, modifiers = decode(line.split(" :: ")[0])
        if " :: " in line:
            halves = [decode(half) for half in line.split(" :: ")]
            for to, values in [(half[2][0], self.evaluate(*half[1:])) for half in halves]:
                self.set_vector(to, values)
        elif opcode.startswith("s_"):
            self.run_scalar(name, *operands)
        elif opcode.startswith("v_"):
            self.run_vector(name, operands, modifiers)
        elif opcode == "image_sample":
            self.sample(*operands[:2])
        elif opcode == "ds_swizzle_b32":
            self.set_vector(operands[0], self.permute(self.vector(operands[1]), modifiers))
        else:
            assert opcode.startswith(("buffer_", "scratch_")), line
            self.access_memory(opcode, operands, modifiers)


@functools.cache
def decode(line):
    """The opcode, its name without unit and types, the operands and what follows them."""
    opcode, rest = line.split(maxsplit=1)
    listed = re.match(r"(?:(?:\[.*?\]|[^ ,]+)(?:, )?)*", rest)[0]
    name = re.sub(r"^[sv]_(dual_)?|_nc|_[biuf](32|64)|_e32|_e64|_dpp", "", opcode)
    return opcode, name, re.findall(r"\[.*?\]|[^ ,]+", listed), rest[len(listed):].strip()


def run(lines, size, seed):
    """What the threads store, in order of thread. None if the code does not end."""
    lines = [line.split(";")[0].strip() for line in lines]
    wave = Wave(size, seed)
    position = 0
    for _ in range(MOST_STEPS):
        line = lines[position]
        position += 1
        if line == "s_endpgm":
            return sorted(wave.stores)
        if line.startswith(("s_branch", "s_cbranch")):
            opcode, label = line.split()
            position = lines.index(label + ":") if wave.is_taken(opcode) else position
        elif line and not line.startswith(".") and not IGNORED.match(line):
            wave.step(line)
    return None
