// The options that few jobs need: limits, cold objects, the wait for late uploads, and counts.

import { el } from "../lib/dom.js";
import { USUAL_SETTLE_SECONDS } from "../lib/draft.js";
import { DAY, duration, parseDuration } from "../lib/time.js";
import { allowanceFields } from "./allowance.js";
import { Mistake, input, labelled } from "./controls.js";

const LONGEST_SETTLE = 7 * DAY;
const MOST_COUNTED_FIELDS = 3;

export function extraFields(draft, oninput) {
  const allowance = allowanceFields(draft, oninput);
  const settle = input({ value: draft.settle, placeholder: duration(USUAL_SETTLE_SECONDS * 1000), oninput });
  const countBy = input({ value: draft.countBy, placeholder: "service, level", oninput });
  const interval = input({ value: draft.interval, placeholder: "1m", oninput });
  const typed = () => ({
    ...allowance.typed(),
    settle: settle.value,
    countBy: countBy.value,
    interval: interval.value,
  });

  function settleSeconds() {
    const text = settle.value.trim();
    const ms = text === "0" ? 0 : parseDuration(text);
    if (text && !(ms <= LONGEST_SETTLE))
      throw new Mistake(settle, "Write the wait as 0, 90s or 15m, up to 7d.");
    return text ? ms / 1000 : undefined;
  }

  function counting() {
    const fields = [...new Set(countBy.value.split(",").map((name) => name.trim()))].filter(Boolean);
    const every = interval.value.trim();
    if (fields.length > MOST_COUNTED_FIELDS) throw new Mistake(countBy, "Count by at most three fields.");
    if (every && !(parseDuration(every) > 0))
      throw new Mistake(interval, "Write the interval as 30s, 1m or 1h.");
    return fields.length || every ? { fields, interval: every || undefined } : undefined;
  }

  return {
    node: el(
      "details.part",
      { open: Object.values(typed()).some(Boolean) },
      el("summary", "Limits and more"),
      el(
        "div.stack",
        allowance.node,
        el("div.pair", labelled("Count the matches by", countBy), labelled("Count interval", interval)),
        el("div.pair", labelled("Wait for late uploads", settle)),
      ),
    ),
    typed,
    read: () => ({ ...allowance.read(), settleSeconds: settleSeconds(), countBy: counting() }),
  };
}
