// Where a job's lines go, and how long they stay.

import { el, sync } from "../lib/dom.js";
import { RETENTION_UNITS } from "../lib/job.js";
import { parseCount } from "../lib/words.js";
import { positive } from "./allowance.js";
import { Mistake, input, labelled, select } from "./controls.js";

const USUAL_UNIT = "d";

export function deliveryFields(destinations, draft, onchange) {
  const [, amount, unit = USUAL_UNIT] = draft.retention.match(/^(.*?)([hdw])?$/s);
  const hint = el("p.hint");
  const oninput = () => {
    drawHint();
    onchange();
  };
  // The service's default may not be among a limited token's.
  const usual = destinations.find((each) => each.isDefault) ?? destinations[0];
  const destination = select(
    destinations.map(({ name, type }) => [name, `${name} (${type})`]),
    draft.destination || usual?.name,
    { oninput },
  );
  const value = input({ value: amount, placeholder: "no limit", inputmode: "numeric", oninput });
  const units = select(Object.entries(RETENTION_UNITS), unit, { "aria-label": "Retention unit", oninput });

  const chosen = () => destinations.find(({ name }) => name === destination.value);
  const drawHint = () => sync(hint, chosen() && promise(chosen(), value.value.trim()));
  drawHint();

  return {
    node: el(
      "div.stack.tight",
      el(
        "div.pair",
        labelled("Destination", destination),
        el("div.pair.joined", labelled("Retention", value), units),
      ),
      hint,
    ),
    typed: () => ({
      destination: destination.value,
      retention: (value.value || units.value !== USUAL_UNIT) && value.value + units.value,
    }),
    read() {
      if (!chosen()) throw new Mistake(destination, "This token has no destination of this name.");
      const kept = positive(value, parseCount, "Retention is a whole number above 0, or blank for no limit.");
      return {
        destination: destination.value,
        retentionDurationValue: kept,
        retentionDurationUnit: kept && RETENTION_UNITS[units.value],
      };
    },
  };
}

function promise({ type, delivery, retentionEnforced, maxAge, restamp }, expires) {
  const enforced = expires
    ? "They are deleted that long after the job ends."
    : "They stay until you purge them.";
  return [
    `Lines arrive ${delivery}${type === "postgres" ? ", and can be read here" : ""}.`,
    retentionEnforced ? enforced : "Deleting them is left to the backend.",
    maxAge !== "unlimited" &&
      `A range older than ${maxAge} is ${restamp ? "shifted to the present" : "refused"}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
