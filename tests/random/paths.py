"""Settings that steer the library down each of its paths; docs/settings.md says what they mean."""
import random

TINY = {"HEARTH_RING_SLOTS": "2", "HEARTH_EAGER_BUDGET": "4096", "HEARTH_COLL_PIECE": "256",
        "HEARTH_COLL_SLOTS_LIMIT": "2"}

# Each topic's first choice is the default.
CHOICES = {
    "large messages": [{}, *({"HEARTH_LARGE_PATH": path} for path in ("direct", "syscall", "pipeline"))],
    "cross-process copy": [{}, {}, {"HEARTH_CROSS_COPY": "off"}],
    "streaming stores": [{}, {"HEARTH_STREAMING": "yes"}, {"HEARTH_STREAMING": "no"}],
    "eager limit": [{}, {}, *({"HEARTH_EAGER_LIMIT": limit} for limit in ("0", "100", "32K"))],
    "room": [{}, {}, TINY, {"HEARTH_RING_SLOTS": "3", "HEARTH_EAGER_BUDGET": "256K"},
             {"HEARTH_RING_SLOTS": "200", "HEARTH_EAGER_BUDGET": "0", "HEARTH_COLL_PIECE": "5000"}],
    "algorithm": [{}, *({"HEARTH_COLL_ALGORITHM": name} for name in ("direct", "relayed", "flat", "tree", "sliced")),
                  {"HEARTH_COLL_SLOTS_AFTER": "0"}],
    "synchronising layer": [{}, {}, {}, {"HEARTH_COLL_SYNC_BEFORE": "3", "HEARTH_COLL_SYNC_AFTER": "5"}],
    "waiting": [{}, {"HEARTH_CROWDED": "no"}, {"HEARTH_CROWDED": "yes"},
                {"HEARTH_CROWDED": "no", "HEARTH_SPIN_MICROSECONDS": "0"}],
    "thread model": [{}, {"HEARTH_THREAD_MODEL": "handoff"}],
    "progress thread": [{}, {}, {"HEARTH_PROGRESS_THREAD": "on"}],
    "mailboxes": [{}, *({"HEARTH_WINDOW_PATIENCE_MICROSECONDS": time} for time in ("0", "200"))],
    "machine": [{}, {"HWLOC_SYNTHETIC": "package:2 numa:2 l3:2 core:8 pu:1"},
                {"HWLOC_SYNTHETIC": "package:4 numa:1 l3:8 core:2 pu:1"}],
}


def deal(dice: random.Random, choices):
    """Yields the choices for ever, in shuffled rounds, so that none is left out for long."""
    while True:
        yield from dice.sample(choices, len(choices))


def mixtures(dice: random.Random):
    """Yields settings with one choice for each topic."""
    for hand in zip(*(deal(dice, choices) for choices in CHOICES.values())):
        yield {name: value for choice in hand for name, value in choice.items()}
