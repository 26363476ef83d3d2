// A job's hydrated lines, or where to find them.

import { el, sync } from "../lib/dom.js";
import { link } from "../lib/routes.js";
import { session } from "../lib/session.js";
import { period } from "../lib/time.js";
import { copy } from "../widgets/clipboard.js";
import { button } from "../widgets/controls.js";
import { empty, needsFullToken } from "../widgets/notices.js";
import { lineBrowser } from "./job-browser.js";

export function linesTab({ address, destination, signal }) {
  const node = el("div");
  // A token may read the lines in a destination that it may not use, but is not told that one's type.
  let mayBeHere = !destination || destination.type === "postgres";
  let browser = null;

  function show(job) {
    const instead =
      whyNoLines(job) || (mayBeHere ? session.readOnly && needsFullToken() : elsewhere(job, destination));
    if (instead) return sync(node, instead);
    function onelsewhere() {
      mayBeHere = false;
      show(job);
    }
    try {
      browser ??= lineBrowser(job, { address, signal, onelsewhere });
    } catch (error) {
      const whole = el("a", { href: link("jobs", job.jobId) }, "Show all of the job's lines");
      return sync(node, empty(error.message, whole));
    }
    if (!browser.node.parentNode) node.replaceChildren(browser.node);
    browser.show(job);
  }

  return { node, show };
}

function whyNoLines(job) {
  if (job.isDryRun)
    return empty("A dry run keeps no lines", "It only counts. Once it is done, it can be run for real.");
  return job.purgedAtMs && empty("These lines were purged");
}

function elsewhere({ jobId, destination: name, range, timeShiftMs }, destination) {
  const places = {
    opensearch: ["Search the index", `hydration-${jobId}`],
    loki: [
      "Old lines show only once Loki has flushed them, in about 30 minutes. Query",
      `{hydration_job_id="${jobId}"}`,
    ],
    files: ["Under the destination's url, open the folder", `${jobId}/`],
  };
  const [advice, text] = places[destination?.type] ?? ["Search for the label", `hydration_job_id=${jobId}`];
  const times = period({ start: range.start + timeShiftMs, end: range.end + timeShiftMs });
  return empty(
    `This job's lines go to ${name}`,
    [`${advice} `, el("code.chip", text), " ", button("Copy", () => copy(text), { kind: "quiet" }), el("br")],
    `Their times are in ${times} UTC.`,
  );
}
