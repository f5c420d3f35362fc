// The operator's buttons and choices.

import { get, post, Refusal } from "./api.js";
import { byId, html, show } from "./dom.js";

const participant = () => byId("participant").value || null;

/** `onStatus` gets the status that each accepted request leads to. */
export async function setUpControls(task, onStatus) {
  async function order(path, body) {
    if (!byId("controls").reportValidity()) return;
    try {
      onStatus(await post(path, body));
      byId("refusal").hidden = true;
    } catch (error) {
      show("refusal", error instanceof Refusal ? error.message : "The daemon did not answer.");
      byId("refusal").hidden = false;
    }
  }

  byId("controls").onsubmit = (event) => event.preventDefault();
  byId("take-baseline").onclick = () => order("baseline", { participant: participant() });
  byId("start").onclick = () =>
    order("start", {
      participant: participant(),
      bundle: byId("bundle").value || null,
      policy: byId("policy").value,
      without: [...byId("sensors").querySelectorAll("input:not(:checked)")].map((box) => box.value),
    });
  byId("stop").onclick = () => confirm("Stop now? All that was recorded is kept.") && order("stop");
  byId("release").onclick = () => order("release");
  show("actions", ...Object.keys(task.actions).map((name) => html("button", { type: "button" }, name)));
  for (const button of byId("actions").children) {
    button.onclick = () => order("override", { action: button.textContent });
  }
  const box = (name) => html("label", {}, html("input", { type: "checkbox", value: name, checked: "" }), name);
  show("sensors", html("span", {}, "Sensors"), ...task.sensors.map(box));
  offerBundles(await get("bundles"));
}

function offerBundles({ bundles, policies_without_bundle }) {
  const usable = bundles.filter(({ fault }) => !fault);
  const preset = usable.find((bundle) => bundle.default);
  const option = (value, text) => html("option", { value }, text);
  show(
    "bundle",
    ...(preset ? [] : [option("", "none")]),
    ...usable.map(({ name, simulated }) => option(name, simulated ? `${name} (simulated)` : name)),
  );
  byId("bundle").value = preset?.name ?? "";
  byId("bundle").onchange = () => {
    const bundle = usable.find(({ name }) => name === byId("bundle").value);
    const title = (name) => (name === "selected" ? `selected (${bundle.selected})` : name);
    show("policy", ...(bundle?.policies ?? policies_without_bundle).map((name) => option(name, title(name))));
    byId("policy").value = bundle ? "selected" : "random";
  };
  byId("bundle").onchange();
}

export function enableControls({ phase, mission }) {
  for (const id of ["set-up", "take-baseline", "start"]) byId(id).disabled = phase !== "idle";
  byId("stop").disabled = phase === "idle";
  byId("override").disabled = phase !== "mission";
  const held = phase === "mission" ? mission.override : null;
  byId("release").disabled = !held;
  for (const button of byId("actions").children) button.ariaPressed = button.textContent === held;
}
