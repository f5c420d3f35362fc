"""What the operator is told when the controller has to do without something."""

from cohelm_models.decision.controller import Decision


def trouble_of(decision: Decision, unmeasured: list[str]) -> str | None:
    """`unmeasured` covers the recorded sensors, whether or not the controller reads them."""
    if not (sources := decision.missing or unmeasured):
        return None
    lost = f"No usable {' or '.join(sources)} signal"
    if not decision.missing:
        return f"{lost} in the last window."
    if decision.fallback:
        return f"{lost}: holding the fallback, {decision.action}."
    if decision.observation is None:
        return f"{lost}: the belief is only a prediction."
    return f"{lost}: carrying on with the others."
