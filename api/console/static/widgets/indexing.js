// What an archive's index covers, and building or dropping it.

import { call } from "../lib/api.js";
import { forgetDescription } from "../lib/archive.js";
import { el } from "../lib/dom.js";
import { go, link } from "../lib/routes.js";
import { session } from "../lib/session.js";
import { LONGEST_RANGE, period } from "../lib/time.js";
import { count } from "../lib/words.js";
import { allowanceFields } from "./allowance.js";
import { button, panel } from "./controls.js";
import { ask } from "./dialog.js";
import { toast } from "./notices.js";

const PURPOSE = "lets jobs skip the objects that cannot match";

// Takes what `describe` gave, and the range that is picked, if any.
export function indexPanel({ archiveName, span, indexed }, picked, ondropped) {
  const range = picked ?? (span && span.end - span.start <= LONGEST_RANGE ? span : null);
  const buttons = el(
    "div.row.end",
    button(picked || !range ? "Index this range…" : "Index the archive…", () => build(archiveName, range), {
      disabled: !range,
      title: !range && "Pick a range first",
    }),
    (indexed.length || !span) && button("Drop index…", () => drop(archiveName, ondropped), { kind: "quiet" }),
  );
  const content = el("div.row.padded", el("p", coverage(indexed, span)), !session.readOnly && buttons);
  return panel("Index", el("span.muted", PURPOSE), content);
}

function coverage(indexed, span) {
  // The spans are those of keys, so they say nothing of objects whose keys hold no date.
  if (!indexed.length)
    return span ? "Nothing is indexed yet." : "With no sure dates in the keys, its coverage is not known.";
  const whole = { start: indexed[0].start, end: indexed.at(-1).end };
  const gaps = indexed.length > 1 ? `, with ${count(indexed.length - 1, "gap")}` : "";
  return `It covers ${period(whole)} UTC${gaps}.`;
}

function build(archiveName, range) {
  const allowance = allowanceFields({ isIndex: true });
  ask({
    title: "Build the index",
    content: [
      el("p", `A job reads each object of ${period(range)} UTC that is not indexed yet. Replays go first.`),
      allowance.node,
    ],
    yes: "Build index",
    async act() {
      const body = { archiveName, startTsMs: range.start, endTsMs: range.end, ...allowance.read() };
      const { jobId } = await call("build-index", body);
      forgetDescription();
      go(link("jobs", jobId));
    },
  });
}

function drop(archiveName, ondropped) {
  ask({
    title: "Drop the index?",
    content: el(
      "p",
      `Jobs on ${archiveName} will read every object of their range again. The archive is untouched.`,
    ),
    yes: "Drop index",
    no: "Keep it",
    kind: "danger",
    async act() {
      await call("drop-index", { archiveName });
      forgetDescription();
      toast("The index is dropped");
      ondropped();
    },
  });
}
