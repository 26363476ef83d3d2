// What the console says about lines that have no time of their own.

import { count } from "../lib/words.js";
import { notice } from "./notices.js";

// Takes a job or a preview.
export function undatedNotices({ undatedLines, undatedLinesOutside }) {
  return [
    undatedLines &&
      notice(
        "warn",
        "undated",
        `The matches include ${count(undatedLines, "undated line")}. Such a line states no time or no year, ` +
          "and takes it from the line before it or from its object. It has the facet hydration_undated.",
      ),
    undatedLinesOutside &&
      notice(
        "warn",
        "undated-outside",
        `Left out: ${count(undatedLinesOutside, "undated line")} that passed the filters, but took a time ` +
          "outside the range. Widen the range to get such lines.",
      ),
  ];
}
