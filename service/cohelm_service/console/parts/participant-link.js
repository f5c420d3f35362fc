// The way to the participant's page, whose token controls nothing, and whether it is open.

import { html } from "../dom.js";
import { peek } from "../replies.js";
import { verdict } from "./widgets.js";

const participantPage = () => peek("study/participant-page", { isLive: true });

export const isPageClosed = () => participantPage()?.open === false;

/** With noopener the new tab gets no copy of the operator's token. */
export function participantLink() {
  const page = participantPage();
  return (
    page && [
      html("a", { id: "participant-page", href: page.url, target: "_blank", rel: "noopener" }, "Participant's page ↗"),
      " ",
      html("span", { id: "page-state", class: "whole" }, verdict(page.open, page.open ? "Open" : "Not open")),
    ]
  );
}
