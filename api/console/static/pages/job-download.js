// Saving a job's lines as a file.

import { call } from "../lib/api.js";
import { el, sync } from "../lib/dom.js";
import { shortId } from "../lib/job-ids.js";
import { USUAL_COLUMNS, csvHeader, csvRow } from "../lib/spreadsheet.js";
import { count } from "../lib/words.js";
import { Mistake, input, labelled, select } from "../widgets/controls.js";
import { ask } from "../widgets/dialog.js";
import { notice, toast } from "../widgets/notices.js";

const PAGE = 1000;
const FORMATS = [
  ["ndjson", "NDJSON: whole lines"],
  ["csv", "CSV: for a spreadsheet"],
];
// By then the browser has begun to save the file.
const RELEASE_MS = 60_000;

// `wanted` is the `filters` and `query` that the lines must pass.
export function askToDownload(job, wanted) {
  const format = select(FORMATS, "ndjson", { oninput: () => (ofCsv.hidden = format.value !== "csv") });
  const columns = input({ value: USUAL_COLUMNS.join(",") });
  const ofCsv = el(
    "div.stack.tight",
    { hidden: true },
    labelled("Columns", columns),
    el("p.hint", "timestamp, message, labels, facets, or the name of any label or facet."),
  );
  const progress = el("p.muted", { role: "status" });

  function writer() {
    if (format.value === "ndjson") return { start: "", write: (line) => `${JSON.stringify(line)}\n` };
    const names = columns.value.split(",").map((name) => name.trim());
    if (!names.every(Boolean))
      throw new Mistake(columns, "Write the columns' names with commas between them.");
    return { start: csvHeader(names), write: (line) => csvRow(line, names) };
  }

  async function download(closed) {
    const [{ start, write }, name] = [writer(), `hydration-${shortId(job.jobId)}.${format.value}`];
    // A blob for each page, since the browser can keep those on disk.
    const parts = [start];
    let [cursor, fetched] = [null, 0];
    do {
      const page = await call("job-logs", { jobId: job.jobId, ...wanted, count: PAGE, cursor });
      if (closed.aborted) return;
      parts.push(new Blob(page.lines.map(write)));
      [cursor, fetched] = [page.cursor, fetched + page.lines.length];
      sync(progress, `${count(fetched, "line")} so far…`);
    } while (cursor);
    // Once a purge has deleted the lines, the pages just end.
    const { purgedAtMs, purgePending } = await call("job-progress", { jobId: job.jobId });
    if (purgedAtMs || (purgePending && !job.purgePending)) {
      throw new Error("A purge of the job's lines began meanwhile, so nothing was saved.");
    }
    save(new Blob(parts), name);
    toast(`Downloaded ${count(fetched, "line")}`);
  }

  const isFiltered = wanted.filters.length || wanted.query;
  const content = [
    el(
      "p",
      `The file holds all of the job's lines${isFiltered ? " that pass the filters" : ""}, in time order.`,
    ),
    job.jobStatus !== "DONE" &&
      notice("warn", "partial", `The job is ${job.jobStatus}, so lines may be missing.`),
    job.purgePending && notice("warn", "purge", "A purge is pending, so lines may be missing."),
    labelled("Format", format),
    ofCsv,
    progress,
  ];
  ask({ title: "Download lines", content, yes: "Download", act: download });
}

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), RELEASE_MS);
}
