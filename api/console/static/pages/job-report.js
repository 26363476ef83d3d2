// A job's figures, and what it was asked to do.

import { el } from "../lib/dom.js";
import { duration, period, toTheSecond } from "../lib/time.js";
import { count, figure, printable, shortened, size } from "../lib/words.js";
import { facts, stats } from "../widgets/controls.js";
import { filterChips } from "../widgets/filters.js";

export function tagChips({ addTags }) {
  return Object.entries(addTags).map(([name, value]) =>
    el("code.chip", { "data-tone": "info" }, printable(shortened(`${name}=${value}`, 300))),
  );
}

export function counters(job) {
  const outOf = (part, whole) => [part, el("small", ` of ${whole}`)];
  const unlisted = job.listedHours < job.totalHours ? "+" : "";
  return stats({
    Hours: outOf(figure(job.completedHours), figure(job.totalHours)),
    Read: outOf(size(job.bytesRead), size(job.bytesTotal) + unlisted),
    Objects: figure(job.totalObjects) + unlisted,
    "Lines read": figure(job.totalLines),
    Matched: !job.isIndex && figure(job.filteredLines),
    Delivered: job.sends && figure(job.deliveredLines),
    Rejected: job.rejectedLines && el("span", { "data-tone": "bad" }, figure(job.rejectedLines)),
  });
}

export function settings(job) {
  const tags = tagChips(job);
  const filters = job.archiveFilters.length ? el("div.chips", filterChips(job.archiveFilters)) : "none";
  const limits = [
    job.maxScanBytes && size(job.maxScanBytes),
    job.maxLines && count(job.maxLines, "line"),
    job.restoreColdObjects && "may wait for cold objects to be restored",
  ];
  return facts({
    Job: el("code", job.jobId),
    Range: `${period(job.range)} UTC`,
    Filters: !job.isIndex && filters,
    "Filter values": job.filterValuesHidden && "hidden from a read-only token",
    "Counts by": job.countBy && countBy(job.countBy),
    Tags: tags.length && el("div.chips", tags),
    Destination: job.isDryRun ? `${job.destination}, on a real run` : job.destination,
    Restamped: job.timeShiftMs && `times moved on by ${duration(job.timeShiftMs)}`,
    Limits: limits.filter(Boolean).join(", "),
    Retention: !job.isIndex && retention(job),
    Submitted: `${toTheSecond(job.createdAtMs)} by ${job.submittedBy}`,
    Ended:
      job.endedAtMs && `${toTheSecond(job.endedAtMs)}, after ${duration(job.endedAtMs - job.createdAtMs)}`,
    Purged: job.purgedAtMs && toTheSecond(job.purgedAtMs) + (job.purgedBy ? ` by ${job.purgedBy}` : ""),
  });
}

function countBy({ fields, interval }) {
  return printable([...fields, interval].filter(Boolean).join(", ")) || "the whole range";
}

function retention({ retention: kept, isDryRun, countBy, expiresAtMs, expiryEnforced, purgedAtMs }) {
  if (!kept) return "no limit";
  if (isDryRun && countBy) return `${kept}, for these counts`;
  if (isDryRun || purgedAtMs) return kept;
  const until = expiresAtMs ? `, until ${toTheSecond(expiresAtMs)}` : " from the job's end";
  return `${kept}${until}${expiryEnforced ? "" : " (left to the backend)"}`;
}
