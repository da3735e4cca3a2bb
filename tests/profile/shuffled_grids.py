"""Has `hearth suggest` place shuffled 2-D stencils on four nodes, and compares with the best layout in blocks."""
import json
import random
import subprocess
import sys


def grid_edges(rows, columns, periodic):
    return [(r * columns + c, (r + down) % rows * columns + (c + right) % columns)
            for r in range(rows) for c in range(columns) for down, right in ((0, 1), (1, 0))
            if periodic or (r + down < rows and c + right < columns)]


def cut(edges, node_of):
    return sum(node_of[a] != node_of[b] for a, b in edges)


def cut_of_blocks(rows, columns, edges):
    return min(cut(edges, [(r * down // rows, c * across // columns) for r in range(rows) for c in range(columns)])
               for down, across in ((1, 4), (2, 2), (4, 1)) if rows % down == 0 and columns % across == 0)


def cut_of_suggestion(size, edges, seed):
    rank_at, per_node = random.Random(seed).sample(range(size), size), size // 4
    with open("grid.json", "w") as file:
        json.dump({"format": "hearth-profile", "version": 1,
                   "machine": {"cpus": [{"cpu": i, "core": i, "numa": i // per_node} for i in range(size)]},
                   "ranks": [{"numa": i // per_node, "allowed_cpus": str(i)} for i in range(size)],
                   "traffic": [{"from": rank_at[a], "to": rank_at[b], "bytes": 8} for a, b in edges]}, file)
    lines = subprocess.run(["hearth", "suggest", "grid.json"], capture_output=True, check=True).stdout.splitlines()
    cores = [int(line.split(b"=")[2]) for line in lines]
    assert sorted(cores) == list(range(size))
    return cut(edges, [cores[rank] // per_node for rank in rank_at])


def main():
    failed = False
    for rows, columns in ((4, 4), (4, 8), (8, 8), (6, 10), (8, 12), (12, 12), (16, 16)):
        for periodic in (False, True):
            edges = grid_edges(rows, columns, periodic)
            found = cut_of_suggestion(rows * columns, edges, seed=rows * columns + periodic)
            blocks = cut_of_blocks(rows, columns, edges)
            print(f"{rows} by {columns}, periodic={periodic}: {found} edges cut, and {blocks} by blocks")
            failed |= found > 1.1 * blocks
    return failed


if __name__ == "__main__":
    sys.exit(main())
