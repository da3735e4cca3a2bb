"""What is measured: the cases of each group, at three levels of effort."""
from __future__ import annotations

from dataclasses import dataclass
from typing import Callable, Iterable, Iterator, NamedTuple, TypeVar

KIB, MIB = 1 << 10, 1 << 20
EFFORTS = ("smoke", "quick", "full")
HEARTH_ONLY = ("sweep", "relatives")  # groups that hold Hearth against itself
T = TypeVar("T")


def size_name(size: int) -> str:
    for unit, name in ((MIB, "MiB"), (KIB, "KiB")):
        if size and size % unit == 0:
            return f"{size // unit} {name}"
    return f"{size} B"


@dataclass(frozen=True)
class Case:
    group: str
    workload: str
    size: int = 0
    ranks: int = 2
    threads: int = 0  # 0 means MPI_THREAD_SINGLE

    @property
    def argument(self) -> str:
        return f"{self.workload}:{self.size}:{self.threads}"

    @property
    def subject(self) -> str:
        is_sized = self.workload != "barrier" and self.group not in ("startup", "memory")
        return f"{self.workload} {size_name(self.size)}" if is_sized else self.workload

    @property
    def title(self) -> str:
        counts = ((self.ranks, "rank"), (self.threads, "thread"))
        return ", ".join([self.subject, *(f"{n} {noun}{'s' * (n > 1)}" for n, noun in counts if n)])


@dataclass(frozen=True)
class Plan:
    effort: str
    cores: int

    def pick(self, smoke: T, quick: T, full: T) -> T:
        return (smoke, quick, full)[EFFORTS.index(self.effort)]

    @property
    def rank_counts(self) -> list[int]:
        """Up to one rank per core, and beyond that to show what oversubscription costs."""
        doubling = [2 ** power for power in range(1, 11) if 2 ** power <= max(2 * self.cores, 16)]
        return sorted(set(self.pick([2, 3, 4], [2, 4, 8, self.cores], [3, self.cores, *doubling])) - {1})

    @property
    def all_pairs(self) -> int:
        return max(2, self.cores - self.cores % 2)

    @property
    def message_sizes(self) -> list[int]:
        """Sizes between the powers of two find the cliffs where a library changes its protocol."""
        powers = [2 ** power for power in range(27)]
        between = [power * 3 // 2 + 1 for power in powers[2:-1]]
        quick = [0, 8, 64, 200, KIB, 3000, 8 * KIB, 20001, 64 * KIB, 300000, MIB, 5000000, 64 * MIB]
        return sorted(self.pick([0, 8, 3001, 64 * KIB], quick, [0, *powers, *between]))


def fits_memory(workload: str, size: int, ranks: int) -> bool:
    has_block_per_rank = workload.startswith(("allgather", "alltoall", "gather", "scatter", "transpose"))
    return not has_block_per_rank or size * ranks ** 2 <= 1024 * MIB


def latency(plan: Plan) -> Iterable[Case]:
    return (Case("latency", "pingpong", size) for size in plan.message_sizes)


def bandwidth(plan: Plan) -> Iterable[Case]:
    return (Case("bandwidth", "stream", size) for size in plan.message_sizes if size > 64)


def rate(plan: Plan) -> Iterable[Case]:
    sizes = plan.pick([8], [0, 8, 64], [0, 1, 8, 16, 32, 64])
    return (Case("rate", "stream", size, ranks) for ranks in sorted({2, plan.all_pairs}) for size in sizes)


def halo(plan: Plan) -> Iterator[Case]:
    for workload in ("halo", "halo_columns"):
        for size in plan.pick([4 * KIB], [4 * KIB, 64 * KIB], [64, 512, 4 * KIB, 64 * KIB, MIB]):
            yield Case("halo", workload, size)
    yield from (Case("halo", "halo", 4 * KIB, ranks) for ranks in plan.rank_counts)


def collectives(plan: Plan) -> Iterator[Case]:
    yield from (Case("collectives", "barrier", 0, ranks) for ranks in plan.rank_counts)
    sizes = plan.pick([8], [8, KIB, 64 * KIB, MIB],
                      [8, 64, 200, KIB, 3000, 8 * KIB, 64 * KIB, 300000, MIB, 16 * MIB])
    for workload in ("allreduce", "bcast", "reduce", "allgather", "alltoall"):
        yield from (Case("collectives", workload, size) for size in sizes)
        for size in plan.pick([8], [8, 64 * KIB] if workload == "allreduce" else [8], [8, 64 * KIB]):
            yield from (Case("collectives", workload, size, ranks) for ranks in plan.rank_counts
                        if fits_memory(workload, size, ranks))


def rma(plan: Plan) -> Iterator[Case]:
    for workload in ("put_flush", "get_flush", "accumulate_flush", "put_fence", "put_fence_malloc"):
        for size in plan.pick([64], [8, 64 * KIB], [8, 200, 4 * KIB, 64 * KIB, MIB]):
            yield Case("rma", workload, size)
    yield Case("rma", "fetch_add", 8)


def overlap(plan: Plan) -> Iterable[Case]:
    return (Case("overlap", workload, size) for size in plan.pick([64 * KIB], [MIB], [64 * KIB, MIB, 8 * MIB])
            for workload in ("compute_only", "busy_sender", "busy_receiver", "busy_iallreduce"))


def threads(plan: Plan) -> Iterator[Case]:
    yield Case("threads", "pingpong", 8, 2, 1)
    most = min(max(2, plan.cores // 2), 128)
    for size in plan.pick([8], [8], [8, 4 * KIB]):
        for count in sorted(set(plan.pick([2], [2, 4, most], [2, 4, 8, most]))):
            yield Case("threads", "one_comm", size, 2, count)
            yield Case("threads", "own_comms", size, 2, count)
        for count in plan.pick([2], [2], [2, 4, 8]):
            yield Case("threads", "one_comm", size, 1, count)


# The sizes of each application pattern. The first is its headline, and the only one in a shorter run.
PATTERNS = {
    "cg_step": [384, 8 * KIB], "shifts": [12000, 1500], "sendrecv": [6000, 100], "halo_box": [KIB, 24000],
    "neighbor_box": [2000], "sparse_exchange": [200], "task_farm": [2000], "polled_updates": [KIB],
    "offsets": [8], "alltoallv_uneven": [200, 30000], "allgatherv_uneven": [100, 30000], "transpose": [8 * KIB],
    "particles": [100000], "indexed_once": [10000], "sendrecv_cold": [30000, 500000], "alloc_once": [300000],
    "comm_once": [8], "window_once": [KIB], "put_pscw": [4 * KIB, 128 * KIB], "tiles": [2 * KIB],
}


def patterns(plan: Plan) -> Iterable[Case]:
    counts = sorted(set(plan.pick([2, 3], [2, 8, plan.cores], [2, 8, plan.cores])) - {1})
    return (Case("patterns", workload, size, ranks) for ranks in counts for workload, sizes in PATTERNS.items()
            for size in plan.pick(sizes[:1], sizes[:1], sizes) if fits_memory(workload, size, ranks))


def sweep(plan: Plan) -> Iterator[Case]:
    """Sizes so close together that a change of protocol shows as a step."""
    per_doubling, doublings = plan.pick((1, 2), (2, 17), (4, 19))
    sizes = sorted({8 * round(2 ** (step / per_doubling)) for step in range(doublings * per_doubling + 1)})
    of_all = ["sendrecv", "allreduce", "bcast", "allgather", "alltoall", "alltoallv"]
    of_pairs = ["pingpong", "stream", "halo_columns", "reduce", "gatherv", "scatterv", "allgatherv", "put_fence",
                "accumulate_flush"]
    for workload in plan.pick(of_all, ["pingpong", "stream", *of_all], of_pairs + of_all):
        yield from (Case("sweep", workload, size) for size in sizes)
    ranks = max(plan.cores, 4)
    for workload in of_all if plan.effort == "full" else []:
        yield from (Case("sweep", workload, size, ranks) for size in sizes
                    if size <= MIB and fits_memory(workload, size, ranks))


class Guideline(NamedTuple):
    """With a core for each rank, `workload` should take at most `limit` times as long as its relative."""
    workload: str
    relative: str
    size: int
    limit: float

    def cases(self, ranks: int) -> list[Case]:
        return [Case("relatives", workload, self.size, ranks) for workload in (self.workload, self.relative)]


GUIDELINES = [
    Guideline("gatherv", "gather", 8, 2), Guideline("scatterv", "scatter", 8, 2),
    Guideline("allgatherv", "allgather", 8, 1.5), Guideline("alltoallv", "alltoall", 8, 2.5),
    Guideline("offsets", "allreduce", 8, 3), Guideline("iallreduce", "allreduce", 8, 1.5),
    *(Guideline("allreduce", "allreduce_by_hand", size, 1) for size in (4 * KIB, 16 * KIB, 64 * KIB, MIB)),
    *(Guideline("alltoall", "alltoall_by_hand", size, 1) for size in (8, KIB)),
    Guideline("first_contact", "alltoall_by_hand", 8, 40), Guideline("halo_box", "halo_faces", 8, 5),
    Guideline("neighbor_box", "halo_box", 8, 1), Guideline("alloc_once", "sendrecv", 4 * KIB, 1.5),
]


def relatives(plan: Plan) -> Iterable[Case]:
    """On powers of two from 8, which give a grid of three dimensions. 4 KiB can be halved for 512 ranks."""
    counts = [ranks for ranks in (8, 32, 64, 128, 256, 512) if ranks <= max(plan.cores, 8)]
    return (case for ranks in plan.pick([8], counts[-1:], counts) for guideline in GUIDELINES
            for case in guideline.cases(ranks))


def io(plan: Plan) -> Iterable[Case]:
    """The cases that bench/io.c prints. The size is that of its cube of doubles."""
    edge = plan.pick(16, 128, 256)
    counts = sorted(set(plan.pick([2], [2], [2, 4, min(max(plan.cores, 2), edge)])))
    return (Case("io", f"{verb}_{layout}", 8 * edge ** 3, ranks) for ranks in counts
            for layout in ("blocks", "blocks_with_halo", "bars", "slabs") for verb in ("write", "read"))


def job_sizes(plan: Plan) -> list[int]:
    return sorted(set(plan.pick([2], [2, 8, 16], [2, 8, 16, 64, max(plan.cores, 2)])))


def startup(plan: Plan) -> Iterable[Case]:
    return (Case("startup", "start_to_exit", 0, ranks) for ranks in job_sizes(plan))


def memory(plan: Plan) -> Iterable[Case]:
    return (Case("memory", "memory", 4 * KIB, ranks) for ranks in job_sizes(plan))


GROUPS: dict[str, Callable[[Plan], Iterable[Case]]] = {
    group.__name__: group
    for group in (latency, bandwidth, rate, halo, collectives, rma, overlap, threads, patterns, sweep, relatives, io,
                  startup, memory)}

# The rows of the short table, chosen by kind and not by result.
HEADLINES = {
    "pingpong": {8, KIB, 64 * KIB, MIB}, "stream": {8, 64 * KIB, MIB, 64 * MIB}, "halo": {4 * KIB},
    "halo_columns": {64 * KIB}, "barrier": {0}, "allreduce": {8, MIB}, "bcast": {MIB}, "alltoall": {8},
    "put_flush": {8}, "put_fence": {64 * KIB}, "fetch_add": {8}, "busy_sender": {MIB}, "busy_iallreduce": {MIB},
    "one_comm": {8}, "own_comms": {8},
}


def is_headline(case: Case, cores: int) -> bool:
    if case.group in HEARTH_ONLY:
        return False
    if case.group == "patterns":
        return case.size in PATTERNS.get(case.workload, [])[:1] and case.ranks in (2, cores)
    if case.group in ("startup", "memory"):
        return case.ranks in (2, 16, 64, cores)
    if case.group == "io":
        return case.workload in ("write_blocks", "read_blocks") and case.ranks in (2, cores)
    return case.size in HEADLINES.get(case.workload, ()) and case.ranks in (2, 8, cores) and case.threads <= 2


def cases_of(plan: Plan, groups: Iterable[str]) -> list[Case]:
    return list(dict.fromkeys(case for group in groups for case in GROUPS[group](plan)))
