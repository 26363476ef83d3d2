// A job in words and figures.

import { el } from "../lib/dom.js";
import { link } from "../lib/routes.js";
import { duration, period, toTheSecond } from "../lib/time.js";
import { count, figure, printable, size } from "../lib/words.js";
import { facts, stats } from "../widgets/controls.js";
import { filterChips } from "../widgets/filters.js";
import { notice } from "../widgets/notices.js";
import { undatedNotices } from "../widgets/undated.js";

// What the user should know before trusting the lines, or waiting for them.
export function remarks(job) {
  const status = job.jobStatus;
  const objects = (outcome, text) =>
    el("a.more", { key: outcome, href: link("jobs", job.jobId, { tab: "objects", outcome }) }, text);
  const done = job.isDryRun
    ? `A real run would replay ${figure(job.filteredLines)} of the ${count(job.totalLines, "line")} read. Nothing was sent.`
    : `Complete: every object was read, and ${count(job.deliveredLines, "line")} went to ${job.destination}.`;
  return [
    job.errorMsg &&
      notice(
        "bad",
        "error",
        el("div", el("strong", "This job is incomplete: "), printable(job.errorMsg)),
        job.failedObjects && objects("failed", `See ${count(job.failedObjects, "failed object")}`),
        job.coldObjects && objects("cold", `See ${count(job.coldObjects, "object")} in cold storage`),
      ),
    !job.errorMsg &&
      job.failedObjects &&
      notice("bad", "failing", "Some objects could not be read whole. ", objects("failed", "See which")),
    status === "DONE" && !job.purgedAtMs && notice("good", "done", done),
    status === "INIT" &&
      notice("info", "init", "Waiting for a worker. If this lasts, check that one is running."),
    status === "PAUSED" &&
      notice("warn", "paused", `Paused by ${job.pausedBy}. It will go on from where it stopped.`),
    status === "CANCELED" &&
      notice("warn", "canceled", `Canceled by ${job.canceledBy} before it was complete.`),
    job.waitingFor && notice("warn", "waiting", el("strong", "Waiting: "), job.waitingFor),
    job.emptyHours &&
      notice(
        "warn",
        "gaps",
        `The archive has nothing for ${figure(job.emptyHours)} of ${count(job.totalHours, "hour")}.`,
      ),
    ...undatedNotices(job),
    job.purgeError && notice("bad", "purge", el("strong", "The purge failed: "), job.purgeError),
  ];
}

export function counters(job) {
  const outOf = (part, whole) => [part, el("small", ` of ${whole}`)];
  const unlisted = job.listedHours < job.totalHours ? "+" : "";
  return stats({
    Hours: outOf(figure(job.completedHours), figure(job.totalHours)),
    Read: outOf(size(job.bytesRead), size(job.bytesTotal) + unlisted),
    Objects: figure(job.totalObjects) + unlisted,
    "Lines read": figure(job.totalLines),
    Matched: figure(job.filteredLines),
    Delivered: !job.isDryRun && figure(job.deliveredLines),
    Rejected: job.rejectedLines && el("span", { "data-tone": "bad" }, figure(job.rejectedLines)),
  });
}

export function settings(job) {
  const tags = Object.entries(job.addTags).map(([name, value]) =>
    el("code.chip", printable(`${name}=${value}`)),
  );
  const limits = [
    job.maxScanBytes && size(job.maxScanBytes),
    job.maxLines && count(job.maxLines, "line"),
    job.restoreColdObjects && "may restore from Glacier",
  ];
  return facts({
    Job: el("code", job.jobId),
    Range: `${period(job.range)} UTC`,
    Filters: job.archiveFilters.length ? el("div.chips", filterChips(job.archiveFilters)) : "none",
    "Filter values": job.filterValuesHidden && "hidden from a read-only token",
    Tags: tags.length && el("div.chips", tags),
    Destination: job.isDryRun ? `${job.destination}, on a real run` : job.destination,
    Restamped: job.timeShiftMs && `times moved on by ${duration(job.timeShiftMs)}`,
    Limits: limits.filter(Boolean).join(", "),
    Retention: retention(job),
    Submitted: `${toTheSecond(job.createdAtMs)} by ${job.submittedBy}`,
    Ended:
      job.endedAtMs && `${toTheSecond(job.endedAtMs)}, after ${duration(job.endedAtMs - job.createdAtMs)}`,
    Purged: job.purgedAtMs && toTheSecond(job.purgedAtMs) + (job.purgedBy ? ` by ${job.purgedBy}` : ""),
  });
}

function retention({ retention: kept, isDryRun, expiresAtMs, expiryEnforced, purgedAtMs }) {
  if (!kept) return "no limit";
  if (isDryRun || purgedAtMs) return kept;
  const until = expiresAtMs ? `, until ${toTheSecond(expiresAtMs)}` : " from the job's end";
  return `${kept}${until}${expiryEnforced ? "" : " (left to the backend)"}`;
}
