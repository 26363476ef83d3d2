// One job: its progress, its controls, and its lines and objects.

import { call } from "../lib/api.js";
import { el, sync } from "../lib/dom.js";
import { opened, pacer } from "../lib/job.js";
import { loader, poll } from "../lib/loading.js";
import { link } from "../lib/routes.js";
import { panel } from "../widgets/controls.js";
import { empty, loadFailure, loading } from "../widgets/notices.js";
import { progressBar, statusBadge } from "../widgets/status.js";
import { hourStrip } from "../widgets/strip.js";
import { jobActions } from "./job-actions.js";
import { linesTab } from "./job-lines.js";
import { objectsTab } from "./job-objects.js";
import { counters, remarks, settings } from "./job-report.js";

export function jobPage({ name: jobId, query }, signal) {
  const [problem, body] = [el("div"), el("div", loading())];
  let view = null;

  const refresh = poll({
    signal,
    load: () => Promise.all([call("job-progress", { jobId }), view ? null : call("list-destinations")]),
    fail(error) {
      if (error.status !== 400) return sync(problem, loadFailure(error));
      body.replaceChildren(empty("There is no such job", el("a", { href: link("jobs") }, "Go to the jobs")));
    },
    show([answer, destinations]) {
      const job = opened(answer);
      if (!view) {
        view = jobView(
          job,
          destinations.find(({ name }) => name === job.destination),
          refresh,
          signal,
        );
        view.openTab(query);
        body.replaceChildren(view.node);
      }
      sync(problem);
      view.show(job);
      // An ended job can still be retried, purged or expire.
      return job.ended ? 10_000 : 1000;
    },
  });

  return {
    title: `Job ${jobId.slice(0, 8)}`,
    node: el("div.stack", problem, body),
    requery(newQuery) {
      query = newQuery;
      view?.openTab(query);
    },
  };
}

// `destination` is undefined if it has left the configuration, or is not the token's.
function jobView(job, destination, refresh, signal) {
  const [heading, notes, asked] = [el("div.row"), el("div.stack.tight"), el("div.padded")];
  const [progress, pace] = [el("div.stack"), el("span.muted")];
  const [tabs, tabBody] = [el("nav.tabs", { "aria-label": "Results" }), el("div")];
  const actions = jobActions(destination, refresh, signal);
  const hours = hoursView(signal);
  const paceOf = pacer();
  let tab, leavingTab;

  return {
    node: el(
      "div.stack",
      el("div.row", heading, actions.buttons),
      actions.problem,
      notes,
      el(
        "div.with-facts",
        panel("Progress", pace, el("div.stack.padded", progress, hours.node)),
        panel("Request", null, asked),
      ),
      el("section.panel.results", el("header", tabs), tabBody),
    ),
    openTab(query) {
      const objects = query.get("tab") === "objects";
      const anchor = (text, current, search) =>
        el("a", { href: link("jobs", job.jobId, search), "aria-current": current && "page" }, text);
      sync(tabs, anchor("Lines", !objects, {}), anchor("Objects", objects, { tab: "objects" }));
      leavingTab?.abort();
      leavingTab = new AbortController();
      tab = (objects ? objectsTab : linesTab)({
        query,
        destination,
        signal: AbortSignal.any([signal, leavingTab.signal]),
      });
      tabBody.replaceChildren(tab.node);
      tab.show(job);
    },
    show(latest) {
      job = latest;
      const title = el("h1", job.archiveName, el("span.id", job.jobId.slice(0, 8)));
      sync(heading, title, statusBadge(job), job.isDryRun && el("span.badge", { key: "dry" }, "dry run"));
      sync(notes, remarks(job));
      sync(progress, progressBar(job), counters(job));
      sync(pace, paceOf(job));
      sync(asked, settings(job));
      for (const part of [actions, hours, tab]) part.show(job);
    },
  };
}

// Loads the hours again when the job has moved on. Three years of them are megabytes, so those come less often.
function hoursView(signal) {
  const [strip, problem] = [hourStrip(), el("div")];
  let [asked, status, quietUntil] = [null, null, 0];
  const hours = loader({
    signal,
    load: ({ jobId }) => call("job-hours", { jobId }),
    fail: (error) => sync(problem, loadFailure(error)),
    show(answer, job) {
      sync(problem);
      strip.show(answer.hours, job);
      quietUntil = performance.now() + job.totalHours / 2;
    },
  });
  return {
    node: el("div", problem, strip.node),
    show(job) {
      const state = `${job.jobStatus} ${job.lastUpdatedAtMs} ${job.jobSummary}`;
      const settled = job.ended || job.jobStatus === "PAUSED";
      if (settled && state === asked) return;
      if (job.jobStatus === status && !job.ended && performance.now() < quietUntil) return;
      [asked, status, quietUntil] = [state, job.jobStatus, Infinity];
      hours.ask(job);
    },
  };
}
