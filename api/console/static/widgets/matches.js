// A draft's matches over time. A dry run counts them, when the user asks.

import { call } from "../lib/api.js";
import { countingRun, keepDraft } from "../lib/counting-run.js";
import { el, sync } from "../lib/dom.js";
import { opened } from "../lib/job.js";
import { loader } from "../lib/loading.js";
import { link } from "../lib/routes.js";
import { SECOND, period } from "../lib/time.js";
import { count } from "../lib/words.js";
import { stepFor } from "./chart.js";
import { button, input, panel } from "./controls.js";
import { countsView } from "./counts.js";
import { loadFailure, notice } from "./notices.js";

const POLL_MS = 700;

// `attempt` gives the form's hydrate body to a function, and shows what either throws.
export function matchesPanel(signal, { attempt, onpick, onfilter }) {
  const [state, body] = [el("div"), el("div")];
  const split = input({
    "aria-label": "Split by",
    placeholder: "Split by a field",
    list: "field-names",
    onkeydown: ({ key }) => key === "Enter" && attempt(start),
  });
  // The dry run on show: its `jobId`, the `request` that it answers, its `view`, and the `job` as last seen.
  let run = null;
  // The form's hydrate body, or null while there is none.
  let latest = null;

  const progress = loader({
    signal,
    load: async (jobId) => opened(await call("job-progress", { jobId })),
    fail: (error) => sync(state, loadFailure(error)),
    show(job, jobId) {
      run.job = job;
      run.view.show(job);
      drawState();
      if (!job.ended) progress.ask(jobId, POLL_MS);
    },
  });

  async function start(request) {
    const step = stepFor({ start: request.startTsMs, end: request.endTsMs }, SECOND);
    const countBy = { interval: `${step / SECOND}s`, fields: [split.value.trim()].filter(Boolean) };
    await stop();
    const { jobId } = await call("hydrate", countingRun(request, countBy));
    keepDraft(jobId, request);
    run = { jobId, request, view: countsView(signal, { onpick, onfilter }) };
    if (signal.aborted || isOfOtherArchive()) return discard();
    body.replaceChildren(run.view.node);
    progress.ask(jobId);
  }

  // A count that nobody will see should read no more. The call is refused if it has just ended.
  async function stop() {
    if (run && !run.job?.ended) await Promise.allSettled([call("cancel", { jobId: run.jobId })]);
  }

  const isOfOtherArchive = () => run && latest && latest.archiveName !== run.request.archiveName;

  function discard() {
    stop();
    progress.drop();
    run = null;
    for (const part of [state, body]) part.replaceChildren();
  }

  function drawState() {
    if (!run?.job) return;
    const { job, request, view } = run;
    const range = latest && { start: latest.startTsMs, end: latest.endTsMs };
    const isStale = latest && (subjectOf(latest) !== subjectOf(request) || !holds(job.range, range));
    view.select(latest && !isStale && !holds(range, job.range) ? range : null);
    body.classList.toggle("stale", Boolean(isStale));
    sync(
      state,
      isStale && notice("info", "stale", "The form has changed since these were counted."),
      job.jobStatus === "DONE" ? total(job) : unfinished(job, stop),
    );
  }

  signal.addEventListener("abort", stop);
  const title = "A dry run: it reads the whole range, and sends nothing";
  const tools = el(
    "div.row.end.split",
    split,
    button("Count matches", () => attempt(start), { once: true, title }),
  );
  return {
    node: panel("Matches over time", tools, state, body),
    // Takes a hydrate body, or null while there is none.
    follow(request) {
      latest = request;
      if (isOfOtherArchive()) discard();
      drawState();
    },
  };
}

const subjectOf = ({ filters, query }) => JSON.stringify([filters, query]);
const holds = (outer, inner) => outer.start <= inner.start && inner.end <= outer.end;

function total({ filteredLines, range }) {
  return el("p.hint.caption", `${count(filteredLines, "matching line")} in ${period(range)} UTC`);
}

function unfinished({ jobId, jobStatus, ended, share }, stop) {
  if (!ended) {
    const stopper = button("Stop", stop, { kind: "quiet" });
    return el("p.hint.caption", `Counting: ${Math.floor(100 * share)}% read. `, stopper);
  }
  const why = jobStatus === "FAILED" ? "Not all of the range could be counted" : "The count was stopped";
  const more = el("a", { href: link("jobs", jobId) }, "See the dry run");
  return notice("warn", "short", `${why}, so these counts may be too low. `, more, ".");
}
