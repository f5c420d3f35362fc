// The sensor check, at any moment.

import { html } from "../dom.js";
import { live } from "../live.js";
import { checks, findings, signals, streamFigures } from "../parts/sensor-check.js";

export default function sensorsScreen() {
  const found = findings();
  return (
    found && [
      html("h1", { class: "unseen" }, "Sensors"),
      signals(found),
      checks(found),
      streamFigures(found, live.status.streams.unused),
    ]
  );
}
