"""Seeded pixel shaders as LLVM IR, which use every mode of AMDGPU's exec mask.

What they store is defined. So derivatives are taken only where whole quads go the same way, and
only before a kill of single threads.
"""

import random

VARIABLES = 8
RESOURCES = "<8 x i32> inreg %image, <4 x i32> inreg %sampler, ptr addrspace(8) inreg %buffer"
STORE = "call void @llvm.amdgcn.raw.ptr.buffer.store"


class Shader:
    def __init__(self, seed, variables=VARIABLES):
        self.random = random.Random(seed)
        self.variables = variables
        self.values = []  # of each variable, and last of the colour, which no coordinate reads
        self.block = "start"
        self.lines = []
        self.count = 0
        self.quads_are_whole = True

    def fresh(self):
        self.count += 1
        return self.count

    def emit(self, *lines):
        self.lines += lines

    def value(self, expression):
        name = f"%t{self.fresh()}"
        self.emit(f"{name} = {expression}")
        return name

    def start_block(self, name):
        self.emit(f"{name}:")
        self.block = name

    def read(self):
        return self.random.choice(self.values[:-1])

    def read_float(self):
        return self.value(f"bitcast i32 {self.read()} to float")

    def write(self, value):
        self.values[self.random.randrange(self.variables)] = value

    def write_float(self, value):
        self.write(self.value(f"bitcast float {value} to i32"))

    def condition(self, scope, odds=1):
        """True one time in `odds` + 1, and the same throughout the wave, quad or thread."""
        source = self.read() if scope == "thread" else f"%{scope}"
        mixed = self.value(f"lshr i32 {source}, {self.random.randrange(12)}")
        return self.value(f"icmp eq i32 {self.value(f'and i32 {mixed}, {odds}')}, 0")

    def compute(self):
        operation = self.random.choice(["add", "xor", "sub"])
        self.write(self.value(f"{operation} i32 {self.read()}, {self.read()}"))

    def accumulate(self):
        operands = ", ".join(f"float {self.read_float()}" for _ in range(3))
        self.write_float(self.value(f"call float @llvm.fma.f32({operands})"))

    def copy(self):
        self.write(self.read())

    def constant(self):
        self.write(self.value(f"add i32 {self.read()}, {self.random.randrange(1 << 30)}"))

    def store(self):
        pair = self.value(f"insertelement <2 x i32> poison, i32 {self.read()}, i32 0")
        pair = self.value(f"insertelement <2 x i32> {pair}, i32 {self.read()}, i32 1")
        self.emit(f"{STORE}.v2i32(<2 x i32> {pair}, ptr addrspace(8) %buffer, i32 %thread, "
                  f"i32 {self.fresh() % 64}, i32 1)")

    def waterfall(self):
        """It starts a block, as LLVM's own code loses the helper threads if a store comes first."""
        n = self.fresh()
        self.emit(f"br i1 {self.condition('wave', 3)}, label %after{n}, label %fall{n}",
                  f"fall{n}:")
        part = self.value("and i32 %quad, 3")
        place = self.value(f"insertelement <4 x i32> %sampler, i32 {part}, i32 0")
        self.emit(f"call void @llvm.amdgcn.raw.buffer.store.i32(i32 {self.read()}, "
                  f"<4 x i32> {place}, i32 %thread, i32 0, i32 1)", f"br label %after{n}")
        self.start_block(f"after{n}")

    def sample(self):
        dimensions = self.random.randint(1, 3)
        coordinates = "".join(f"float {self.read_float()}, " for _ in range(dimensions))
        texel = self.value(f"call <2 x float> @llvm.amdgcn.image.sample.{dimensions}d.v2f32.f32("
                           f"i32 3, {coordinates}<8 x i32> %image, <4 x i32> %sampler, "
                           "i1 0, i32 0, i32 0)")
        parts = [self.value(f"extractelement <2 x float> {texel}, i32 {n}") for n in range(2)]
        if self.random.random() < 0.3:
            for part in parts:
                self.write_float(part)
            return
        # No coordinate depends on this texel, so LLVM takes it without the helper threads.
        colour = self.value(f"bitcast i32 {self.values[-1]} to float")
        colour = self.value(f"call float @llvm.fma.f32(float {parts[0]}, float {parts[1]}, "
                            f"float {colour})")
        self.values[-1] = self.value(f"bitcast float {colour} to i32")

    def swap_in_quad(self, value):
        return self.value(f"call i32 @llvm.amdgcn.update.dpp.i32(i32 poison, i32 {value}, "
                          "i32 177, i32 15, i32 15, i1 1)")

    def derivative(self):
        own = self.read()
        other = (self.swap_in_quad(own) if self.random.random() < 0.5 else
                 self.value(f"call i32 @llvm.amdgcn.ds.swizzle(i32 {own}, i32 32846)"))
        difference = self.value(f"sub i32 {other}, {own}")
        self.write(self.value(f"call i32 @llvm.amdgcn.wqm.i32(i32 {difference})"))

    def strict(self):
        own = self.value(f"call i32 @llvm.amdgcn.set.inactive.i32(i32 {self.read()}, i32 7)")
        total = self.value(f"add i32 {self.swap_in_quad(own)}, {own}")
        mode = self.random.choice(["wwm", "wqm"])
        self.write(self.value(f"call i32 @llvm.amdgcn.strict.{mode}.i32(i32 {total})"))

    def demote(self):
        spared = self.value(f"xor i1 {self.condition('thread', 7)}, true")
        self.emit(f"call void @llvm.amdgcn.wqm.demote(i1 {spared})")

    def kill(self):
        scope = "thread" if self.random.random() < 0.2 else "quad"
        self.quads_are_whole &= scope == "quad"
        spared = self.value(f"xor i1 {self.condition(scope, 7)}, true")
        self.emit(f"call void @llvm.amdgcn.kill(i1 {spared})")

    def branch(self, scope, depth, diverged):
        n = self.fresh()
        self.emit(f"br i1 {self.condition(scope)}, label %then{n}, label %else{n}")
        before, ways = self.values, []
        for way in ("then", "else"):
            self.values = list(before)
            self.start_block(f"{way}{n}")
            if way == "then" or self.random.random() < 0.5:
                self.code(depth, diverged)
            self.emit(f"br label %join{n}")
            ways.append([f"[{value}, %{self.block}]" for value in self.values])
        self.start_block(f"join{n}")
        self.values = [self.value(f"phi i32 {a}, {b}") for a, b in zip(*ways)]

    def loop(self, scope, depth, diverged):
        n = self.fresh()
        turns = self.value(f"and i32 {self.read() if scope == 'thread' else '%' + scope}, 3")
        entering = [f"[{value}, %{self.block}]" for value in [*self.values, "0"]]
        self.emit(f"br label %loop{n}")
        self.start_block(f"loop{n}")
        first = len(self.lines)
        *self.values, turn = [self.value(f"phi i32 {source}") for source in entering]
        self.code(depth, diverged)
        for k, value in enumerate([*self.values, self.value(f"add i32 {turn}, 1")]):
            self.lines[first + k] += f", [{value}, %{self.block}]"
        self.emit(f"br i1 {self.value(f'icmp ult i32 {turn}, {turns}')}, label %loop{n}, "
                  f"label %exit{n}")
        self.start_block(f"exit{n}")

    def code(self, depth=-1, diverged=False):
        depth += 1
        for _ in range(self.random.randint(1, 5) if depth else self.random.randint(3, 16)):
            choices = [self.compute, self.accumulate, self.copy, self.constant, self.store] * 3
            choices += [self.waterfall, self.demote] + [self.kill] * (not depth)
            if self.quads_are_whole and not diverged:
                choices += [self.sample] * 9 + [self.derivative, self.strict]
            if depth < 2 and self.random.random() < 0.15:
                scope = self.random.choice(["wave", "quad", "thread"])
                self.random.choice([self.branch, self.loop])(scope, depth,
                                                             diverged or scope == "thread")
            else:
                self.random.choice(choices)()

    def text(self, name, attributes=""):
        inputs = min(self.variables, 6)
        self.emit("start:", "%low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)",
                  "%thread = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)",
                  "%number = lshr i32 %thread, 2", "%quad = lshr i32 %wave, %number")
        for n in range(self.variables + 1):
            value = self.value(f"bitcast float %in{n % inputs} to i32")
            if n >= inputs:
                value = self.value(f"xor i32 {value}, {self.random.randrange(1 << 30)}")
            self.values.append(value)
        self.code()
        self.store()
        self.emit(f"{STORE}.i32(i32 {self.values[-1]}, "
                  "ptr addrspace(8) %buffer, i32 %thread, i32 0, i32 1)", "ret void")
        parameters = "".join(f", float %in{n}" for n in range(inputs))
        return "\n".join([f"define amdgpu_ps void @{name}({RESOURCES}, i32 inreg %wave{parameters})"
                          f" {attributes} {{", *self.lines, "}", ""])


def shader_module(seeds, **options):
    return 'target triple = "amdgcn--amdpal"\n' + "".join(
        Shader(seed, **options).text(f"shader{seed}") for seed in seeds)
