// The labels under a chart.

import { el } from "../lib/dom.js";
import { DAY, ROUND_STEPS, ceilTo, moment } from "../lib/time.js";

const MOST_TICKS = 11;

export function timeAxis(start, end) {
  const share = (ms) => (ms - start) / (end - start);
  const labels = ticks(start, end)
    // A label at the very edge would be cut off.
    .filter(([ms]) => share(ms) > 0.03 && share(ms) < 0.97)
    .map(([ms, text]) => el("span", { style: { left: `${100 * share(ms)}%` } }, text));
  return el("div.axis", { "aria-hidden": true }, labels);
}

// Round times between the two, each with its label.
function ticks(start, end) {
  const found = [];
  const step = ROUND_STEPS.find((each) => (end - start) / each <= MOST_TICKS);
  if (step) {
    for (let ms = ceilTo(start + 1, step); ms < end; ms += step) {
      found.push([ms, ms % DAY ? moment(ms).slice(11) : moment(ms).slice(0, 10)]);
    }
  } else {
    const months = end - start > 330 * DAY ? 3 : 1;
    const [year, month] = [new Date(start).getUTCFullYear(), new Date(start).getUTCMonth()];
    for (let next = ceilTo(month + 1, months); Date.UTC(year, next) < end; next += months) {
      found.push([Date.UTC(year, next), moment(Date.UTC(year, next)).slice(0, 7)]);
    }
  }
  return found;
}
