"""Settings that steer the library down each of its paths; docs/settings.md says what they mean."""
import random
import re
from pathlib import Path

SETTINGS_PAGE = Path(__file__).resolve().parents[2] / "docs/settings.md"


def each_word_of(name):
    """Taken from the manual, so that a new path or algorithm is tried as soon as it exists."""
    words = re.search(rf"^\| `{name}` \| (.*?) \|", SETTINGS_PAGE.read_text(), re.MULTILINE)[1]
    return [{name: word} for word in re.findall(r"`(\w+)`", words)]


TINY = {"HEARTH_RING_SLOTS": "2", "HEARTH_EAGER_BUDGET": "4096", "HEARTH_COLL_PIECE": "256",
        "HEARTH_COLL_SLOTS_LIMIT": "2"}

CHOICES = {
    "large messages": each_word_of("HEARTH_LARGE_PATH"),
    "CMA": [{}, {}, {"HEARTH_CROSS_COPY": "off"}],
    "non-temporal stores": each_word_of("HEARTH_STREAMING"),
    "rep movsb": each_word_of("HEARTH_STRING_COPY"),
    "eager limit": [{}, {}, *({"HEARTH_EAGER_LIMIT": limit} for limit in ("0", "100", "32K"))],
    "room": [{}, {}, TINY, {"HEARTH_RING_SLOTS": "3", "HEARTH_EAGER_BUDGET": "256K"},
             {"HEARTH_RING_SLOTS": "200", "HEARTH_EAGER_BUDGET": "0", "HEARTH_COLL_PIECE": "5000"}],
    "algorithm": [*each_word_of("HEARTH_COLL_ALGORITHM"), {}, {"HEARTH_COLL_SLOTS_AFTER": "0"}],
    "synchronising layer": [{}, {}, {}, {"HEARTH_COLL_SYNC_BEFORE": "3", "HEARTH_COLL_SYNC_AFTER": "5"}],
    "waiting": [{}, {"HEARTH_CROWDED": "no"}, {"HEARTH_CROWDED": "yes"},
                {"HEARTH_CROWDED": "no", "HEARTH_SPIN_MICROSECONDS": "0"}],
    "thread model": each_word_of("HEARTH_THREAD_MODEL"),
    "progress thread": [{}, {}, {"HEARTH_PROGRESS_THREAD": "on"}],
    "mailboxes": [{}, *({"HEARTH_WINDOW_PATIENCE_MICROSECONDS": time} for time in ("0", "200"))],
    "machine": [{}, {"HWLOC_SYNTHETIC": "package:2 numa:2 l3:2 core:8 pu:1"},
                {"HWLOC_SYNTHETIC": "package:2 numa:1 l3:8 core:4 pu:1"},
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
