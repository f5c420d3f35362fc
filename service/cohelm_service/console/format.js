// Numbers and times as the operator reads them. What is unmeasured is a dash, never a zero.

export const NOTHING = "–";

export const fixed = (value, digits) => (value == null ? NOTHING : value.toFixed(digits));

export const withUnit = (value, digits, unit) => (value == null ? NOTHING : `${value.toFixed(digits)}\u00a0${unit}`);

export const percent = (share) => (share == null ? NOTHING : `${Math.round(100 * share)}%`);

export const brief = (value) => (value == null ? NOTHING : String(Number(value.toPrecision(3))));

export function minutes(seconds) {
  if (seconds == null) return NOTHING;
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

// Swedish has the one order of year, month and day that no reader mistakes.
const DAY_AND_TIME = new Intl.DateTimeFormat("sv", { dateStyle: "short", timeStyle: "short" });
const TIME = new Intl.DateTimeFormat("sv", { timeStyle: "short" });

export const dayAndTime = (stamp) => DAY_AND_TIME.format(new Date(stamp));

export const timeOfDay = (stamp) => TIME.format(new Date(stamp));

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const actionName = (settings) => (settings ? Object.values(settings).join("-") : NOTHING);

export const bundleOption = ({ name, simulated }) => [name, simulated ? `${name} (simulated)` : name];

export function placeOf({ pilot, row, replaces, simulated }) {
  const place = pilot ? "pilot" : row === null ? "random order" : `row ${row + 1}`;
  return [place, replaces && `replaces ${replaces}`, simulated && "simulated"].filter(Boolean).join(", ");
}
