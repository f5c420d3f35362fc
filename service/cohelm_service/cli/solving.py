"""`solve`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from cohelm_service.cli.output import AsJson, report


def solve(
    file: Annotated[Path, typer.Argument(help="A model in Cassandra's .pomdp format.")],
    discount: Annotated[float | None, typer.Option(help="By default the file's.")] = None,
    precision: Annotated[float, typer.Option(help="The gap at which to stop.")] = 1e-3,
    timeout: Annotated[float, typer.Option(help="Stop after this many seconds.")] = 60.0,
    as_json: AsJson = False,
) -> None:
    """Bound the optimal value of a POMDP at its start belief."""
    from cohelm_offline.solving import cassandra, solver

    pomdp, declared = cassandra.read_pomdp(file)
    discount = declared if discount is None else discount
    solver.load_kernels()
    began = time.perf_counter()
    solution = solver.solve(pomdp, discount, precision=precision, timeout_s=timeout)
    result = {
        "lower": solution.lower,
        "upper": solution.upper,
        "converged": solution.converged,
        "discount": discount,
        "vectors": len(solution.vectors),
        "solve_s": time.perf_counter() - began,
    }
    verdict = "Converged" if solution.converged else "Stopped"
    text = " in {solve_s:.2f} s: the optimal value lies between {lower:.6g} and {upper:.6g}."
    report(as_json, result, verdict + text.format_map(result))
