// What the operator has to do now: with no study, between participants, or in a session.

import { live } from "../live.js";
import { enrolScreen } from "./enrol.js";
import { freeScreen } from "./free.js";
import { sessionScreen } from "./session.js";

export function runScreen() {
  if (!live.study) return freeScreen();
  return live.study.session ? sessionScreen(live.study.session) : enrolScreen(live.study);
}
