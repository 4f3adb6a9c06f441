#!/usr/bin/env python3
"""Usage: generate.py FIRST COUNT

Prints CUDA kernels k<seed>(out, in, n, m), one for each seed. Each is valid on sm_70 and later, has no data race,
and gives one result whatever the schedule. digests.c runs them.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import TypeVar

T = TypeVar("T")

PRELUDE = """
#define FULL 0xffffffffu
#define PARAMETERS Shared &s, unsigned *out, const unsigned *in, int n, int m, unsigned &a, unsigned &b, unsigned &u
#define ARGUMENTS s, out, in, n, m, a, b, u
#define SIZE (blockDim.x * blockDim.y * blockDim.z)
#define T (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z))
#define LANE (T % 32)
#define BLOCK (blockIdx.x + gridDim.x * blockIdx.y)
#define FINISH { out[16 + 2 * (BLOCK * SIZE + T)] = a + u; out[17 + 2 * (BLOCK * SIZE + T)] = b; return; }
struct Shared { unsigned block[256], warp[256], sum, most, lock, locked; };
"""


class Together(IntEnum):
    """Which live threads are sure to be at a statement together."""

    NONE = 0
    MASK = 1
    WARP = 2
    BLOCK = 3


@dataclass(frozen=True)
class Place:
    together: Together
    mask: str = "FULL"
    depth: int = 0
    loops: int = 0
    counters: tuple[tuple[str, Together], ...] = ()
    may_break: bool = False  # no condition since the loop's start has divided its threads
    may_return: bool = True
    in_kernel: bool = True


class Kernel:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.state = seed
        self.names = 0
        self.functions: list[str] = []
        self.budget = 10 + self.below(30)
        # Most kernels keep to what the loop form takes, so that it is tested too.
        self.wild = self.below(3) == 0
        self.has_array = self.below(4) == 0

    def below(self, limit: int) -> int:
        """SplitMix64, so that a seed means the same under every Python."""
        self.state = (self.state + 0x9E3779B97F4A7C15) % 2**64
        z = (self.state ^ self.state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return (z ^ z >> 31) % limit

    def pick(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def value(self, at: Place, same_in: Together) -> str:
        options = ["n", "m", "BLOCK", "u", f"in[{self.below(64)}]"]
        if same_in <= Together.WARP:
            options = [f"(T / 32 + {self.pick(options)})", "(T >> 5)", "(T / 64)"]
        if same_in <= Together.MASK:
            options = ["a", "b", "T", "LANE", "threadIdx.x", "in[T]", "in[a % 256]", "(a >> 7)"]
            options.append(f"s.block[(T + {self.below(70)}) % SIZE]")
        counters = [name for name, together in at.counters if together >= same_in]
        chosen = self.pick(options)
        return f"({chosen} + {self.pick(counters)})" if counters and self.below(2) else chosen

    def condition(self, at: Place, same_in: Together) -> str:
        if same_in == Together.WARP and self.below(3) == 0:
            return self.pick(["T < 32", "T >= 64", "T / 32 == 1"])
        if same_in <= Together.MASK and self.below(4) == 0:
            return self.pick(["T == 0", "LANE == 0", f"T < {1 + self.below(80)}", "LANE >= 16"])
        return f"(unsigned){self.value(at, same_in)} % {2 + self.below(3)} {self.pick(['==', '!='])} 0"

    def arithmetic(self, at: Place) -> str:
        target = self.pick("ab")
        operand = self.value(at, self.pick([Together.NONE, Together.NONE, Together.WARP, Together.BLOCK]))
        if self.has_array and at.in_kernel and self.below(3) == 0:
            return f"p[b % 8] += {operand}; {target} ^= p[a % 8];"
        return f"{target} = {target} * {3 + 2 * self.below(20)}u {self.pick('+^-')} {operand};"

    def atomic(self, at: Place) -> str:
        operand = self.value(at, Together.NONE)
        slot = f"out + {self.below(4)}"
        return self.pick(
            [
                f"atomicAdd(&s.sum, (unsigned){operand});",
                f"atomicMax(&s.most, {operand} % 1000u);",
                f"atomicAdd({slot}, (unsigned){operand});",
                f"atomicXor({slot} + 4, (unsigned){operand});",
                f"atomicInc({slot} + 8, 1000u);",
            ]
        )

    def lock(self, at: Place) -> str:
        update = f"*(volatile unsigned *)&s.locked += {self.value(at, Together.NONE)}; __threadfence_block();"
        return (
            "if (T % 29 == 3) { while (atomicCAS(&s.lock, 0u, 1u)) {} __threadfence_block(); "
            f"{update} atomicExch(&s.lock, 0u); }}"
        )

    def barrier(self, at: Place) -> str:
        """Shared memory is written only between two barriers, so it may be read anywhere else."""
        between = [
            f"s.block[T] = {self.pick('ab')};",
            f"if ({self.condition(replace(at, counters=()), Together.WARP)}) s.block[SIZE - 1 - T] += a;",
            "if (T == 0) s.block[0] += b;",
            "u += s.sum + s.most + s.locked;",
        ]
        options = [f"__syncthreads(); {step} __syncthreads();" for step in between]
        options += ["__syncthreads();", f"u += s.block[{self.below(9)} % SIZE];"]
        options.append(
            f"u += __syncthreads_{self.pick(['count', 'or', 'and'])}({self.condition(at, Together.NONE)});"
        )
        return self.pick(options)

    def two_barriers(self, at: Place) -> str:
        return (
            f"__syncthreads(); if ({self.condition(at, Together.WARP)}) "
            "{ s.block[T] = a; __syncthreads(); } else { s.block[T] = b * 3; __syncthreads(); }"
        )

    def warp_function(self, at: Place) -> str:
        """What a lane reads from one that is absent is not defined, so it is not used."""
        mask, present, got = at.mask, self.name("present"), self.name("got")
        step = 1 + self.below(17)
        test = self.condition(at, Together.NONE)
        call, source = self.pick(
            [
                (f"__shfl_sync({mask}, a, b % 32)", "b % 32"),
                (f"__shfl_sync({mask}, a, {step}, 8)", f"(LANE & 24) + {step % 8}"),
                (f"__shfl_xor_sync({mask}, a, {step})", f"LANE ^ {step}"),
                (f"__shfl_down_sync({mask}, a, {step})", f"LANE + {step} < 32 ? LANE + {step} : LANE"),
                (f"__shfl_up_sync({mask}, a, {step})", f"LANE >= {step} ? LANE - {step} : LANE"),
            ]
        )
        start = f"unsigned {present} = __ballot_sync({mask}, 1), {got};"
        shuffle = f"{got} = {call};"
        if self.wild and self.below(4) == 0:
            shuffle = f"if ({test}) {{ {shuffle} }} else {{ a++; {shuffle} {got}--; }}"
        through_memory = (
            f"{start} s.warp[T] = a; __syncwarp({mask}); "
            f"if ({present} >> (LANE ^ {step}) & 1) b += s.warp[T ^ {step}]; __syncwarp({mask});"
        )
        shuffled = f"{start} {shuffle} if ({present} >> ({source}) & 1) b += {got};"
        voted = f"a += (unsigned)__{self.pick(['ballot', 'any', 'all'])}_sync({mask}, {test});"
        return self.pick([shuffled, shuffled, voted, through_memory])

    def scope(self, at: Place) -> Together:
        options = [Together.BLOCK, Together.BLOCK, Together.WARP, Together.NONE]
        return self.pick([*options, Together.MASK] if self.wild else options)

    def branch(self, at: Place) -> str:
        same_in = self.scope(at)
        if same_in == Together.MASK and at.together == Together.NONE:
            same_in = Together.NONE
        keeps = at.together == Together.NONE or same_in >= max(at.together, Together.WARP)
        inner = replace(
            at,
            together=min(at.together, same_in),
            may_break=at.may_break and keeps,
            may_return=at.may_return and (keeps or at.in_kernel),
        )
        test = self.condition(at, same_in)
        start, other = "", inner
        if same_in == Together.MASK:
            taken, mask = self.name("taken"), self.name("mask")
            start = f"bool {taken} = {test}; unsigned {mask} = __ballot_sync({at.mask}, {taken});\n"
            test, inner, other = (
                taken,
                replace(inner, mask=mask),
                replace(inner, mask=f"({at.mask} & ~{mask})"),
            )
        exits = ["break;", "continue;", "break;"] if inner.may_break else []
        if inner.may_return and self.below(3) == 0:
            exits.append("FINISH" if at.in_kernel else "return;")
        text = f"{start}if ({test}) {{\n{self.body(inner)}{self.pick(exits) if exits and self.below(2) else ''}}}"
        return text + (f" else {{\n{self.body(other)}}}" if self.below(3) == 0 else "")

    def early_return(self, at: Place) -> str:
        return f"if ((unsigned){self.value(at, self.scope(at))} % {5 + self.below(9)} == 4) FINISH"

    def loop(self, at: Place) -> str:
        same_in = self.scope(at)
        same_in = Together.NONE if same_in == Together.MASK else same_in
        together = min(at.together, same_in)
        counter, limit = self.name("i"), self.name("limit")
        inner = replace(
            at,
            together=together,
            loops=at.loops + 1,
            counters=(*at.counters, (counter, same_in)),
            may_break=True,
            may_return=at.may_return and (together == at.together or at.in_kernel),
        )
        head = (
            f"unsigned {counter} = 0, {limit} = (unsigned){self.value(at, same_in)} % 4 + {self.below(2)}; "
        )
        head += f"{counter} < {limit}; {counter}++"
        if same_in == Together.NONE and self.below(2):
            head = f"unsigned {counter} = T; {counter} < SIZE * 2 + m; {counter} += SIZE + 8"
        return f"for ({head}) {{\n{self.body(inner)}}}"

    def call(self, at: Place) -> str:
        name = self.name(f"f{self.seed}_")
        inner = replace(at, mask="mask" if at.mask != "FULL" else "FULL", counters=(), may_break=False)
        body = self.body(replace(inner, may_return=True, in_kernel=False, loops=at.loops + 1))
        style = self.pick(
            ["inline", "noinline", "recursive", "pointer"] if self.wild else ["inline", "noinline"]
        )
        if style == "recursive":
            body += f"if (depth) {{ {name}(ARGUMENTS, mask, depth - 1); a = a * 5 + depth; }}\n"
        attribute = "" if style == "inline" else "__attribute__((noinline)) "
        self.functions.append(
            f"static __device__ {attribute}void {name}(PARAMETERS, unsigned mask, int depth) {{\n{body}}}\n"
        )
        if style == "pointer":
            self.functions.append(
                f"static __device__ void {name}_other(PARAMETERS, unsigned, int) {{ a += T; }}\n"
            )
            name = f"(u % 3 ? {name} : {name}_other)"
        return f"{name}(ARGUMENTS, {at.mask}, n % 3);"

    def statement(self, at: Place) -> str:
        self.budget -= 1
        options: list[Callable[[Place], str]] = [*[self.arithmetic] * 3, self.atomic]
        if self.budget > 0 and at.depth < 5:
            options += [self.branch] * 4 + ([self.loop] * 3 + [self.call] if at.loops < 3 else [])
        if at.together == Together.BLOCK:
            options += [self.barrier] * 5 + ([self.two_barriers] if self.wild else [])
        if at.together >= Together.MASK:
            options += [self.warp_function] * 3
        if at.in_kernel:
            options.append(self.early_return)
        if self.wild and at.loops < 2 and self.below(4) == 0:
            options.append(self.lock)
        return self.pick(options)(at) + "\n"

    def body(self, at: Place) -> str:
        return "".join(self.statement(replace(at, depth=at.depth + 1)) for _ in range(1 + self.below(3)))

    def text(self) -> str:
        body = ""
        while self.budget > 0:
            body += self.statement(Place(Together.BLOCK))
        array = "unsigned p[8]; for (int i = 0; i < 8; i++) p[i] = T + i;\n" if self.has_array else ""
        return (
            f'{"".join(self.functions)}extern "C" __global__ void k{self.seed}'
            "(unsigned *out, const unsigned *in, int n, int m) {\n"
            f"__shared__ Shared s;\nunsigned a = in[T] + BLOCK, b = T, u = n;\n{array}"
            "s.block[T] = a; if (T == 0) s.sum = s.most = s.lock = s.locked = 0;\n__syncthreads();\n"
            f"{body}FINISH\n}}\n"
        )


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    first, count = int(sys.argv[1]), int(sys.argv[2])
    print(PRELUDE + "\n".join(Kernel(seed).text() for seed in range(first, first + count)))


if __name__ == "__main__":
    main()
