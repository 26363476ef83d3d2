// Reading a job: how far it is, how fast it goes, and the request that would repeat it.

import { duration } from "./time.js";
import { size } from "./words.js";

// Workers report every few seconds, so a rate needs a window well over that.
const WINDOW_MS = 30_000;
// Only DONE is whole: a job may have read every byte, and still lack lines.
const MOST_BEFORE_DONE = 0.99;
export const RETENTION_UNITS = { h: "hours", d: "days", w: "weeks" };

// The job with its summary's keys beside its own, and what follows from them.
export function opened(answer) {
  const job = { ...answer, ...JSON.parse(answer.jobSummary) };
  const isIndex = job.kind === "index";
  const hasExpired = job.expiresAtMs && job.expiresAtMs <= Date.now();
  return {
    ...job,
    ...waitsOf(job),
    isIndex,
    sends: !isIndex && !job.isDryRun,
    range: { start: job.archiveStartTsMs, end: job.archiveEndTsMs },
    ended: ["DONE", "FAILED", "CANCELED"].includes(job.jobStatus),
    share: shareOf(job),
    // Whether a retry or a refresh could still make it complete.
    isReopenable: !(job.purgedAtMs || job.purgePending || job.countsPurgedAtMs || hasExpired),
    wouldPassCap: job.isDryRun && job.filteredLines > (job.maxLines ?? Infinity),
    // Differs whenever the job has moved on.
    version: [job.jobStatus, job.lastUpdatedAtMs, job.jobSummary].join(),
  };
}

// Hours not yet listed are taken to be as large as the others.
function shareOf({ jobStatus, bytesRead, bytesTotal, listedHours, totalHours }) {
  const read = bytesTotal ? bytesRead / bytesTotal : 1;
  return jobStatus === "DONE" ? 1 : Math.min(MOST_BEFORE_DONE, (read * listedHours) / totalHours);
}

// Tells the waits that are a job's ordinary course from a trouble that holds it up.
function waitsOf({ jobStatus, waitingFor, coldObjects, restoreColdObjects, completeUntilMs, settleSeconds }) {
  return {
    awaitsUploads: /^late uploads/.test(waitingFor),
    settlesAtMs: completeUntilMs + settleSeconds * 1000,
    awaitsRestore: jobStatus === "HYDRATING" && restoreColdObjects && coldObjects > 0,
    heldUpBy: /^late uploads|is restoring objects/.test(waitingFor) ? null : waitingFor,
  };
}

// Returns a function to call with each new state of one job. It gives the rate and time left, once known.
export function pacer() {
  let seen = [];
  return (job, now = performance.now()) => {
    seen = job.jobStatus === "HYDRATING" ? seen.filter(({ at }) => at > now - WINDOW_MS) : [];
    seen.push({ at: now, read: job.bytesRead });
    const perMs = (job.bytesRead - seen[0].read) / (now - seen[0].at);
    if (!(perMs > 0)) return "";
    const rate = `${size(perMs * 1000)}/s`;
    if (!job.share || job.waitingFor) return rate;
    return `${rate}, ${duration((job.bytesRead * (1 / job.share - 1)) / perMs)} left`;
  };
}

export function requestOf(job) {
  return {
    archiveName: job.archiveName,
    startTsMs: job.archiveStartTsMs,
    endTsMs: job.archiveEndTsMs,
    filters: job.archiveFilters,
    addTags: job.addTags,
    destination: job.destination,
    ...retentionFields(job.retention),
    maxScanBytes: job.maxScanBytes,
    maxLines: job.maxLines,
    restoreColdObjects: job.restoreColdObjects,
    countBy: job.countBy,
    settleSeconds: job.settleSeconds,
  };
}

// From such as 36h, 2d or 1w.
function retentionFields(retention) {
  if (!retention) return {};
  return {
    retentionDurationValue: parseInt(retention),
    retentionDurationUnit: RETENTION_UNITS[retention.at(-1)],
  };
}
