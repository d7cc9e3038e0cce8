"""The console against its peers. They take turns, so that a change in the machine's load hits them all."""

from contextlib import ExitStack
from statistics import median

from tests.benchmarks.runtime.console import Console, running_console
from tests.benchmarks.runtime.peers.processes import FLOOR, PEERS, install_peers, running_peer, running_stack
from tests.benchmarks.runtime.results import Result

_WARM_UP = (5, 2)
# The console's round of throughput takes about two seconds, so one stall of the machine spoils it.
_THROUGHPUT_ROUNDS, _CPU_ROUNDS = 9, 5


def _race(base_url, rounds, conversations, turns, watched):
    """By contender, the seconds and the CPU seconds of a turn in each round."""
    install_peers()
    with ExitStack() as stack:
        console = stack.enter_context(running_console(base_url))
        contenders = [console, *(stack.enter_context(running_peer(n, base_url)) for n in (*PEERS, FLOOR))]
        contenders.insert(-1, stack.enter_context(running_stack(base_url)))
        costs = {contender.name: [] for contender in contenders}
        for contender in contenders:
            contender.run(*_WARM_UP, watched)
        for _ in range(rounds):
            for contender in contenders:
                cost = contender.run(conversations, turns, watched)
                costs[contender.name].append([total / (conversations * turns) for total in cost])
            contenders.append(contenders.pop(0))
        all_turns = _WARM_UP[0] * _WARM_UP[1] + rounds * conversations * turns
        console.check_stored(all_turns)
        if "/paced/" in base_url:
            afterwards = console.cpu_seconds_left_over() / all_turns
            costs[console.name] = [(wall, cpu + afterwards) for wall, cpu in costs[console.name]]
    return costs


def _medians(rounds_by_name, unit):
    for name, rounds in rounds_by_name.items():
        print(f"  {name}: {', '.join(f'{value:.1f}' for value in rounds)} {unit}")
    return {name: median(rounds) for name, rounds in rounds_by_name.items()}


def throughput(provider, quick):
    rounds, turns = (1, 2) if quick else (_THROUGHPUT_ROUNDS, 4)
    costs = _race(f"{provider}/instant/v1", rounds, 50, turns, watched=False)
    rates = _medians({name: [1 / wall for wall, _ in each] for name, each in costs.items()}, "turns/s")
    ours, best = rates[Console.name], max(rates[name] for name in PEERS)
    found = f"{ours:.0f}, {ours / best:.1f} times the faster peer's {best:.1f}"
    yield Result("Turns a second, 50 conversations at once", found, "4 times", ours >= 4 * best, rates)


def cpu(provider, quick):
    """With few conversations a process keeps waking from idle, and with many it falls behind."""
    for conversations, turns, watched in ((50, 2, True), (5, 2 if quick else 4, True), (50, 2, False)):
        costs = _race(f"{provider}/paced/v1", 1 if quick else _CPU_ROUNDS, conversations, turns, watched)
        spent = _medians({name: [1000 * cpu for _, cpu in rounds] for name, rounds in costs.items()}, "ms")
        ours, best = spent[Console.name], min(spent[name] for name in PEERS)
        found = f"{ours:.0f} ms, {ours / best:.2f} of the better peer's {best:.0f} ms"
        measure = f"CPU ms a turn, {conversations} paced" + (" and watched" if watched else ", with no page")
        yield Result(measure, found, "half", ours <= best / 2, spent if watched else {})
