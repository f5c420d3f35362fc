"""Classic models as `.pomdp` text, at any size, each in a style in which such files are found."""

from collections import Counter
from itertools import product

import numpy as np

COMPASS = {"north": (0, 1), "south": (0, -1), "east": (1, 0), "west": (-1, 0)}


def moved(cell, heading, cells):
    target = (cell[0] + COMPASS[heading][0], cell[1] + COMPASS[heading][1])
    return target if target in cells else cell


def tag(length=10):
    """A robot that sees only its own cell chases an opponent. Length 10 gives 870 states."""
    tower = product(range(length - 5, length - 2), range(2, 5))
    cells = [*product(range(length), range(2)), *tower]
    pairs = list(product(cells, [*cells, "tagged"]))
    index = {pair: at for at, pair in enumerate(pairs)}
    lines = [
        f"discount: 0.95 values: reward states: {len(pairs)} actions: {' '.join(COMPASS)} catch",
        f"observations: {len(cells) + 1}",
        "start exclude: " + " ".join(str(index[cell, "tagged"]) for cell in cells),
        "T: * : * : * 0.0  O: * : * : * 0.0  R: * : * : * : * -1  R: catch : * : * : * -10",
    ]
    for (robot, other), state in index.items():
        lines.append(f"O: * : {state} : {len(cells) if robot == other else cells.index(robot)} 1")
        if other == "tagged":
            lines.append(f"T: * : {state} : {state} 1  R: * : {state} : * : * 0")
            continue
        flight = Counter({other: 0.2})
        for axis, headings in enumerate([("east", "west"), ("north", "south")]):
            lead = other[axis] - robot[axis]
            for heading, share in zip(
                headings, (1 + np.sign(lead), 1 - np.sign(lead)), strict=True
            ):
                flight[moved(other, heading, cells)] += 0.2 * share
        for action in [*COMPASS, "catch"]:
            if action == "catch" and robot == other:
                lines.append(f"T: catch : {state} : {index[robot, 'tagged']} 1")
                lines.append(f"R: catch : {state} : * : * 10")
                continue
            there = robot if action == "catch" else moved(robot, action, cells)
            lines += [f"T: {action} : {state} : {index[there, to]} {p}" for to, p in flight.items()]
    return "\n".join(lines)


def rock_sample(side, rocks):
    """A rover samples the rocks that a noisy sensor says are good, then leaves to the east."""
    cells = list(product(range(side), repeat=2))
    n_rocks = len(rocks)
    index = {state: at for at, state in enumerate(product(cells, range(2**n_rocks)))}
    end, checks = len(index), " ".join(f"check{rock}" for rock in range(n_rocks))
    lines = [
        f"discount: 0.95 states: {end + 1} actions: {' '.join(COMPASS)} sample {checks}",
        "observations: good bad",
        "start include: " + " ".join(str(index[(0, side // 2), n]) for n in range(2**n_rocks)),
        "T: * identity  O: * : * : good 1",
    ]
    for (cell, good), state in index.items():
        targets = {heading: index[moved(cell, heading, cells), good] for heading in COMPASS}
        if cell[0] == side - 1:
            targets["east"] = end
            lines.append(f"R: east : {state} : * : * 10")
        for rock, place in enumerate(rocks):
            is_good = good >> rock & 1
            right = (1 + 2 ** (-np.hypot(*np.subtract(cell, place)) / 20)) / 2
            says_good = right if is_good else 1 - right
            lines.append(f"O: check{rock} : {state} {says_good:.6f} {1 - says_good:.6f}")
            if cell == place:
                targets["sample"] = index[cell, good & ~(1 << rock)]
                lines.append(f"R: sample : {state} : * : * {10 if is_good else -10}")
        for action, target in targets.items():
            lines.append(f"T: {action} : {state} : {state} 0  T: {action} : {state} : {target} 1")
    return "\n".join(lines)


def grid(side, *, seen=False):
    """Each step short of the far corner costs 1, and from there the walk starts anew.

    Only the corner can be told apart, unless all is `seen`: then the file is an MDP.
    """
    cells = {cell: at for at, cell in enumerate(product(range(side), repeat=2))}
    goal, any_sight = len(cells) - 1, "" if seen else " : *"
    lines = [
        f"discount: 0.95 values: cost states: {len(cells)} actions: {' '.join(COMPASS)}",
        "" if seen else "observations: nothing goal",
        f"start exclude: {goal}",
        "" if seen else f"O: * : * : nothing 1  O: * : {goal} 0 1",
        *(
            f"T: {heading} : {state} : {cells[moved(cell, heading, cells)]} 1"
            for (cell, state), heading in product(cells.items(), COMPASS)
        ),
        f"T: * : {goal} reset  R: * : * : *{any_sight} 1  R: * : * : {goal}{any_sight} 0",
    ]
    return "\n".join(lines)


def network(n_machines):
    """Machines in a ring fail, sooner beside a failed one. One may be pinged or rebooted a step."""
    up = np.array(list(product([0, 1], repeat=n_machines)))
    lines = [
        f"discount: 0.95 states: {len(up)} actions: {2 * n_machines} observations: down up",
        f"start include: {len(up) - 1}",
    ]
    for action, (machine, reboot) in enumerate(product(range(n_machines), [False, True])):
        lasts = up * np.where(np.roll(up, 1, axis=1), 0.9, 0.67)
        lasts[:, machine] = np.maximum(lasts[:, machine], reboot)
        moves = np.where(up[None], lasts[:, None], 1 - lasts[:, None]).prod(axis=2)
        sights = np.where(up[:, [machine]] == [0, 1], 0.95, 0.05)
        for table, rows in (("T", moves), ("O", sights)):
            lines += [f"{table}: {action}", *(" ".join(f"{p:.9f}" for p in row) for row in rows)]
        rewards = up.sum(axis=1) - (2.5 if reboot else 0.1)
        lines += [f"R: {action} : {state} : * : * {each}" for state, each in enumerate(rewards)]
    return "\n".join(lines)


def shuttle(length):
    """A craft plies between two docks that look alike, and is paid at the one it did not leave."""
    index = {state: at for at, state in enumerate(product(range(length), [0, length - 1]))}
    lines = [
        f"discount: 0.95 states: {len(index)} actions: back forth observations: space dock",
        f"start include: {index[0, length - 1]}",
    ]
    for (place, goal), state in index.items():
        lines.append(f"O: * : {state} {'0 1' if place in (0, length - 1) else '0.7 0.3'}")
        for action, target in (("back", place - 1), ("forth", place + 1)):
            if not 0 <= target < length:
                lines.append(f"T: {action} : {state} : {state} 1  R: {action} : {state} : * : * -3")
                continue
            after = index[target, length - 1 - goal if target == goal else goal]
            lines.append(
                f"T: {action} : {state} : {after} 0.8  T: {action} : {state} : {state} 0.2"
            )
            lines.append(f"R: {action} : {state} : {after} : * {10 * (target == goal)}")
    return "\n".join(lines)
