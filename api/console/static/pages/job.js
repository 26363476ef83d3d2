// One job: its progress, its controls, and its lines, counts and objects.

import { call } from "../lib/api.js";
import { noteInView } from "../lib/archive.js";
import { el, sync } from "../lib/dom.js";
import { idsStartingWith, shortId } from "../lib/job-ids.js";
import { opened, pacer } from "../lib/job.js";
import { loader, poll } from "../lib/loading.js";
import { link } from "../lib/routes.js";
import { panel } from "../widgets/controls.js";
import { empty, loadFailure, loading } from "../widgets/notices.js";
import { kindBadge, progressBar, statusBadge } from "../widgets/status.js";
import { hourStrip } from "../widgets/strip.js";
import { jobActions } from "./job-actions.js";
import { jobAddress } from "./job-address.js";
import { countsTab } from "./job-counts.js";
import { explanationView } from "./job-explanation.js";
import { failureView } from "./job-failure.js";
import { linesTab } from "./job-lines.js";
import { objectsTab } from "./job-objects.js";
import { remarks } from "./job-remarks.js";
import { counters, settings } from "./job-report.js";

const TABS = {
  lines: { title: "Lines", build: linesTab },
  counts: { title: "Counts", build: countsTab },
  objects: { title: "Objects", build: objectsTab },
};

// `name` is a job's id, or the start of one.
export function jobPage({ name, query }, signal) {
  const [problem, body] = [el("div"), el("div", loading())];
  let ids, view;

  const refresh = poll({
    signal,
    async load() {
      if (!view) ids = await idsStartingWith(name);
      if (ids.length !== 1) return [];
      return Promise.all([call("job-progress", { jobId: ids[0] }), !view && call("list-destinations")]);
    },
    fail(error) {
      if (error.status === 400) notFound([]);
      else sync(problem, loadFailure(error));
    },
    show([answer, destinations]) {
      if (!answer) return notFound(ids);
      const job = opened(answer);
      if (!view) {
        const destination = destinations.find((each) => each.name === job.destination);
        view = jobView(job, destination, refresh, signal);
        view.open(query);
        body.replaceChildren(view.node);
      }
      sync(problem);
      view.show(job);
      // An ended job can still be retried, purged or expire.
      return job.ended ? 10_000 : 1000;
    },
  });

  function notFound(candidates) {
    sync(problem);
    body.replaceChildren(
      candidates.length
        ? empty(
            "Several jobs' ids start so",
            el("a", { href: link("jobs", "", { search: name }) }, "List them"),
          )
        : empty("There is no such job", el("a", { href: link("jobs") }, "Go to the jobs")),
    );
  }

  return {
    title: `Job ${shortId(name)}`,
    node: el("div.stack", problem, body),
    requery(newQuery) {
      query = newQuery;
      view?.open(query);
    },
  };
}

// `destination` is undefined if it has left the configuration, or is not the token's.
function jobView(job, destination, refresh, signal) {
  const [heading, notes, asked] = [el("div.row"), el("div.stack.tight"), el("div.padded")];
  const [progress, pace] = [el("div.stack"), el("span.muted")];
  const [tabs, tabBody] = [el("nav.tabs", { "aria-label": "Results" }), el("div")];
  const address = jobAddress(job.jobId, drawLinks);
  const actions = jobActions(destination, refresh, signal);
  const [failure, explanation, hours] = [
    failureView(address, signal),
    explanationView(signal),
    hoursView(signal),
  ];
  const paceOf = pacer();
  const tabNames = tabsOf(job);
  let tab, tabName, leavingTab;

  function drawLinks() {
    const anchor = (name) =>
      el(
        "a",
        { href: address.to({ tab: name }), "aria-current": name === tabName && "page" },
        TABS[name].title,
      );
    sync(tabs, tabNames.map(anchor));
    sync(notes, remarks(job, address));
    failure.show(job);
  }

  return {
    node: el(
      "div.stack",
      el("div.row", heading, actions.buttons),
      actions.problem,
      failure.node,
      notes,
      explanation.node,
      el(
        "div.with-facts",
        panel("Progress", pace, el("div.stack.padded", progress, hours.node)),
        panel("Request", null, asked),
      ),
      el("section.panel.results", el("header", tabs), tabBody),
    ),
    open(query) {
      address.follow(query);
      tabName = tabNames.find((name) => name === query.get("tab")) ?? tabNames[0];
      leavingTab?.abort();
      leavingTab = new AbortController();
      tab = TABS[tabName].build({
        address,
        destination,
        signal: AbortSignal.any([signal, leavingTab.signal]),
      });
      tabBody.replaceChildren(tab.node);
      tab.show(job);
      drawLinks();
    },
    show(latest) {
      job = latest;
      noteInView(job.archiveName);
      const title = el("h1", job.archiveName, el("span.id", shortId(job.jobId)));
      sync(heading, title, statusBadge(job), kindBadge(job));
      sync(progress, progressBar(job), counters(job));
      sync(pace, paceOf(job));
      sync(asked, settings(job));
      drawLinks();
      for (const part of [actions, explanation, hours, tab]) part.show(job);
    },
  };
}

// The first is open at the start.
function tabsOf({ isIndex, isDryRun, countBy }) {
  if (isIndex) return ["objects"];
  if (!countBy) return ["lines", "objects"];
  return isDryRun ? ["counts", "objects"] : ["lines", "counts", "objects"];
}

// Loads the hours again when the job has moved on. Three years of them are megabytes, so those come less often.
function hoursView(signal) {
  const [strip, problem] = [hourStrip(), el("div")];
  let [asked, status, quietUntil] = [null, null, 0];
  const hours = loader({
    signal,
    load: ({ jobId }) => call("job-hours", { jobId }),
    fail(error) {
      [asked, quietUntil] = [null, 0];
      sync(problem, loadFailure(error));
    },
    show(answer, job) {
      sync(problem);
      strip.show(answer.hours, job);
      quietUntil = performance.now() + job.totalHours / 2;
    },
  });
  return {
    node: el("div", problem, strip.node),
    show(job) {
      const settled = job.ended || job.jobStatus === "PAUSED";
      if (settled && job.version === asked) return;
      if (job.jobStatus === status && !job.ended && performance.now() < quietUntil) return;
      [asked, status, quietUntil] = [job.version, job.jobStatus, Infinity];
      hours.ask(job);
    },
  };
}
