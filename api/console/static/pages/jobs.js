// The list of jobs, newest first.

import { call } from "../lib/api.js";
import { el, sync } from "../lib/dom.js";
import { shortId } from "../lib/job-ids.js";
import { opened, pacer } from "../lib/job.js";
import { poll } from "../lib/loading.js";
import { inPlainWords } from "../lib/plain-words.js";
import { go, link, remember } from "../lib/routes.js";
import { session } from "../lib/session.js";
import { duration, period, toTheSecond } from "../lib/time.js";
import { count, figure, shortened } from "../lib/words.js";
import { pager, table } from "../widgets/controls.js";
import { filterChips } from "../widgets/filters.js";
import { empty, loadFailure, loading } from "../widgets/notices.js";
import { kindBadge, progressBar, statusBadge } from "../widgets/status.js";
import { tagChips } from "./job-report.js";
import { jobSearch } from "./jobs-search.js";

const PAGE = 25;
const CHIPS_SHOWN = 3;
const HEADINGS = [
  "Job",
  "Status",
  "Progress",
  "Archive and range (UTC)",
  "Tags and filters",
  "Lines#",
  "Destination",
  "Submitted",
];

export function jobsPage({ query }, signal) {
  let page = Math.max(1, parseInt(query.get("page")) || 1);
  const [problem, body] = [el("div"), el("section.panel.jobs", loading())];
  const search = jobSearch(query, choose);
  const addressOf = (number) => link("jobs", "", { ...search.read(), page: number > 1 && number });
  const turner = (to) => () => go(addressOf(to));
  const offset = () => (page - 1) * PAGE;
  let pacers = new Map();

  const refresh = poll({
    signal,
    // One more than a page, to learn whether another follows.
    load: () => call("list-jobs", { ...search.read(), count: PAGE + 1, offset: offset() }),
    fail(error) {
      sync(problem, loadFailure(error));
      if (error.status === 400) sync(body);
    },
    show(answer) {
      const jobs = answer.slice(0, PAGE).map(opened);
      pacers = new Map(jobs.map(({ jobId }) => [jobId, pacers.get(jobId) ?? pacer()]));
      const rows = jobs.map((job) => row(job, pacers.get(job.jobId)(job)));
      const shown = `Jobs ${figure(offset() + 1)}–${figure(offset() + jobs.length)}`;
      const turning = pager(shown, page > 1 && turner(page - 1), answer.length > PAGE && turner(page + 1));
      search.suggest(jobs);
      sync(problem);
      sync(body, jobs.length ? [table(HEADINGS, rows), turning] : nothing(page, search.read()));
      return jobs.every((job) => job.ended) ? 5000 : 1500;
    },
  });

  function choose() {
    page = 1;
    remember(addressOf(page));
    refresh();
  }

  const heading = el(
    "div.row",
    el("h1", "Jobs"),
    !session.readOnly && el("div.row.end", el("a.primary", { href: link("new") }, "New job")),
  );
  return { title: "Jobs", node: el("div.stack", heading, search.node, problem, body) };
}

function row(job, pace) {
  const chips = [few(tagChips(job)), few(filterChips(job.archiveFilters))].flat();
  const trouble = troubleOf(job);
  const hours = `${figure(job.completedHours)} of ${figure(job.totalHours)} h`;
  const below = (text, attributes = {}) => el("div.below", attributes, text);
  return el(
    "tr",
    { key: job.jobId },
    el("td", el("a.id", { href: link("jobs", job.jobId) }, shortId(job.jobId))),
    el("td", statusBadge(job)),
    el(
      "td.wide",
      progressBar(job),
      trouble
        ? below(shortened(trouble, 200), { "data-tone": job.errorMsg ? "bad" : "warn", title: trouble })
        : below(
            [hours, job.emptyHours && `${figure(job.emptyHours)} empty`, pace].filter(Boolean).join(", "),
          ),
    ),
    el(
      "td",
      el("div.cut", el("a.name", { href: link("jobs", job.jobId), tabindex: -1 }, job.archiveName)),
      below(period(job.range)),
    ),
    el("td", el("div.chips.brief", chips.length ? chips : el("span.muted", "none"))),
    el(
      "td.figure",
      !job.isIndex && figure(job.filteredLines),
      below(`${job.isIndex ? "" : "of "}${figure(job.totalLines)} read`),
    ),
    el("td", kindBadge(job) || job.destination, below(fate(job))),
    el("td", { title: toTheSecond(job.createdAtMs) }, `${age(job.createdAtMs)} ago`, below(job.submittedBy)),
  );
}

function few(chips) {
  const more = chips.length - CHIPS_SHOWN;
  return more > 0 ? [...chips.slice(0, CHIPS_SHOWN), el("span.muted", `and ${more} more`)] : chips;
}

function troubleOf(job) {
  if (job.errorMsg) return inPlainWords(job.errorMsg);
  if (job.heldUpBy) return `waiting: ${inPlainWords(job.heldUpBy)}`;
  if (job.awaitsUploads) return "waiting for late uploads";
  return job.awaitsRestore && `restoring ${count(job.coldObjects, "cold object")}`;
}

function fate({ purgedAtMs, purgePending, expiresAtMs, expiryEnforced }) {
  if (purgedAtMs) return "purged";
  if (purgePending) return "purge pending";
  if (!expiryEnforced || !expiresAtMs) return "";
  return expiresAtMs > Date.now() ? `expires in ${duration(expiresAtMs - Date.now())}` : "expired";
}

function age(ms) {
  return duration(Date.now() - ms).split(" ")[0];
}

function nothing(page, wanted) {
  if (page > 1)
    return empty("There are not that many jobs", el("a", { href: link("jobs") }, "Go to the newest"));
  if (Object.keys(wanted).length) {
    const advice = "An archive or a submitter must be named in full. Index builds are listed apart. ";
    return empty("No job matches", advice, el("a", { href: link("jobs") }, "Show all jobs"));
  }
  return empty(
    "No jobs yet",
    "Start by ",
    el("a", { href: link("archives") }, "picking a range of an archive"),
    ".",
  );
}
