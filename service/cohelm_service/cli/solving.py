"""`solve`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from cohelm_service.cli.options import Overwrite, check_free
from cohelm_service.cli.output import AsJson, report


def solve(
    file: Annotated[Path, typer.Argument(help="A model in Cassandra's .pomdp format.")],
    discount: Annotated[float | None, typer.Option(help="By default the file's.")] = None,
    horizon: Annotated[
        int | None, typer.Option(help="Plan for this many steps; the discount may then be 1.")
    ] = None,
    precision: Annotated[float, typer.Option(help="The gap at which to stop.")] = 1e-3,
    timeout: Annotated[float, typer.Option(help="Stop after this many seconds.")] = 60.0,
    out: Annotated[
        Path | None,
        typer.Option(help="Write the policy: .policy (SARSOP) or .alpha (pomdp-solve)."),
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Bound the optimal value of a POMDP at its start belief, and find a policy."""
    from cohelm_offline.solving import cassandra, policy_files, solver

    if out:
        policy_files.check_format(out, horizon or 1)
        check_free(out, overwrite)
    pomdp, declared = cassandra.read_pomdp(file)
    discount = declared if discount is None else discount
    solver.load_kernels()
    began = time.perf_counter()
    solution = solver.solve(
        pomdp, discount, horizon=horizon, precision=precision, timeout_s=timeout
    )
    result = {
        "lower": solution.lower,
        "upper": solution.upper,
        "converged": solution.converged,
        "discount": discount,
        "horizon": horizon,
        "vectors": solution.n_vectors,
        "solve_s": time.perf_counter() - began,
        "out": out and str(out),
    }
    if out:
        policy_files.write_policy(solution.steps, out)
    verdict = "Converged" if solution.converged else "Stopped"
    text = " in {solve_s:.2f} s: the optimal value lies between {lower:.6g} and {upper:.6g}."
    text += " The policy: {out}" if out else ""
    report(as_json, result, verdict + text.format_map(result))
