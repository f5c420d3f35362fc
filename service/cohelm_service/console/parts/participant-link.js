// The way to the participant's page, whose token controls nothing.

import { html } from "../dom.js";
import { peek } from "../replies.js";

/** With noopener the new tab gets no copy of the operator's token. */
export function participantLink() {
  const page = peek("study/participant-page");
  return (
    page &&
    html("a", { id: "participant-page", href: page.url, target: "_blank", rel: "noopener" }, "Participant's page ↗")
  );
}
