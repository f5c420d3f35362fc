// Every mission in the data folder.

import { capital, counted, dayAndTime, NOTHING } from "../format.js";
import { live } from "../live.js";
import { Pager } from "../parts/paging.js";
import { empty, heading, link, quiet, table, verdict } from "../parts/widgets.js";
import { need } from "../replies.js";
import { reviewScreen } from "./review.js";

const CUT_SHORT = ["stopped", "interrupted"];
const pager = new Pager(({ id, participant, policy, end }) => [id, participant, policy, end].join(" "));

function ending({ end }) {
  if (!end) return verdict(null, "Running");
  return verdict(!CUT_SHORT.includes(end), capital(end));
}

export default function missionsScreen(id) {
  if (id) return reviewScreen(id);
  const missions = need("missions");
  if (!missions.length)
    return empty("No missions yet", "Each one is listed here from the moment it starts.", link("Run one", "run"));
  const columns = [
    ["Started", ({ id, started_at }) => link(dayAndTime(started_at), "missions", id), "whole"],
    ["Participant", ({ participant }) => participant ?? NOTHING],
    ["Policy", ({ policy }) => (live.status.blinded ? quiet("hidden") : policy)],
    ["Streams", ({ simulated }) => (simulated ? "simulated" : "real")],
    ["End", ending],
    ["Windows", ({ windows }) => windows, "figure"],
    ["Score", ({ score }) => score, "figure"],
  ];
  return [
    heading(
      "Missions",
      `${counted(missions.length, "mission")}. Open one to go through it window by window.`,
      pager.searchBox("Find a code, policy or end"),
    ),
    pager.view(missions.toReversed(), (rows) => table("missions", columns, rows)),
  ];
}
