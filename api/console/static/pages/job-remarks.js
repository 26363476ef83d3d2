// What the user should know before trusting a job's lines, or waiting for them.

import { el } from "../lib/dom.js";
import { asSentence } from "../lib/plain-words.js";
import { session } from "../lib/session.js";
import { toTheSecond } from "../lib/time.js";
import { count, figure } from "../lib/words.js";
import { notice } from "../widgets/notices.js";
import { undatedNotices } from "../widgets/undated.js";
import { objectsLink } from "./job-objects.js";

export function remarks(job, address) {
  return [
    deletion(job),
    state(job),
    waits(job, address),
    !session.readOnly &&
      !session.mayChange(job) &&
      notice("info", "foreign", `This token may not use ${job.destination}, so it cannot change this job.`),
    gaps(job, address),
    undatedNotices(job),
  ];
}

function deletion(job) {
  const by = job.purgedBy ? `by ${job.purgedBy}` : "as their retention had run out";
  const gone = (what, ms) =>
    notice(
      "warn",
      what,
      `This job's ${what} were purged at ${toTheSecond(ms)}, ${by}. A new job can bring them back.`,
    );
  if (job.purgePending) {
    return notice(
      "warn",
      "purge",
      el("strong", "A purge of this job's lines is pending. "),
      "It is tried every minute, and cannot be called off.",
      job.purgeError && el("p", `The last try failed: ${asSentence(job.purgeError)}`),
    );
  }
  if (job.purgedAtMs) return gone("lines", job.purgedAtMs);
  return job.countsPurgedAtMs && gone("counts", job.countsPurgedAtMs);
}

function state(job) {
  switch (job.jobStatus) {
    case "INIT":
      return notice("info", "init", "Waiting for a worker. If this lasts, check that one is running.");
    case "PAUSED":
      return notice(
        "warn",
        "paused",
        `Paused by ${job.pausedBy}. Once resumed, it goes on from where it stopped.`,
      );
    case "CANCELED":
      return notice(
        "warn",
        "canceled",
        `Canceled by ${job.canceledBy} before it was complete. For the rest, start a new job.`,
      );
    case "DONE":
      return !job.purgedAtMs && !job.purgePending && [notice("good", "done", outcome(job)), passedCap(job)];
  }
}

function outcome(job) {
  const read = count(job.totalLines, "line");
  if (job.isIndex) return `Indexed ${count(job.totalObjects, "object")}, with ${read}.`;
  if (job.isDryRun)
    return `A real run would replay ${figure(job.filteredLines)} of the ${read} read. Nothing was sent.`;
  return `Complete: every object ${job.skippedObjects ? "that could match " : ""}was read, and ${count(job.deliveredLines, "line")} went to ${job.destination}.`;
}

function passedCap(job) {
  const text =
    job.wouldPassCap &&
    `That is more than its cap of ${count(job.maxLines, "line")}, so a real run would fail.`;
  return text && notice("warn", "cap", text);
}

function waits(job, address) {
  const waiting = (tone, key, ...words) => notice(tone, key, el("strong", "Waiting: "), words);
  if (job.awaitsUploads) {
    return waiting(
      "info",
      "uploads",
      `all that the archive holds has been read, and late uploads are picked up until ${toTheSecond(job.settlesAtMs)}. `,
      "The job then ends by itself.",
    );
  }
  return [
    job.awaitsRestore &&
      notice(
        "info",
        "restore",
        `Restoring ${count(job.coldObjects, "object")} from cold storage, which takes from minutes to two days. `,
        "The job then goes on by itself. ",
        objectsLink(address, "restoring", "See which"),
      ),
    job.heldUpBy &&
      waiting(
        "warn",
        "held",
        `${asSentence(job.heldUpBy)} The job goes on by itself once that passes. `,
        "If mending it will take long, pause the job, so that it does not give up.",
      ),
  ];
}

// What the job's lines lack, or hold beyond what one would expect.
function gaps(job, address) {
  const objects = (number) => count(number, "object");
  const skipped = objectsLink.bind(null, address, "skipped", "See which");
  const more = job.jobStatus === "DONE" && job.isReopenable ? " Refresh takes in what has come since." : "";
  return [
    job.completeUntilMs < job.range.end &&
      notice(
        "info",
        "so-far",
        `The range was not over yet, so this job covers all so far: until ${toTheSecond(job.completeUntilMs)}.${more}`,
      ),
    job.emptyHours &&
      notice(
        "warn",
        "gaps",
        `The archive has nothing for ${figure(job.emptyHours)} of ${count(job.totalHours, "hour")}.`,
      ),
    job.uncheckedObjects &&
      notice(
        "warn",
        "unchecked",
        `${objects(job.uncheckedObjects)} near the range could not be checked for late lines, which would be missing here. `,
        skipped(),
      ),
    job.lateObjects &&
      notice(
        "info",
        "late",
        `It also read ${objects(job.lateObjects)} filed outside the range, for late lines.`,
      ),
    job.skippedObjects &&
      notice(
        "info",
        "skipped",
        `It skipped ${objects(job.skippedObjects)} that the index ${job.isIndex ? "has already" : "ruled out"}. `,
        skipped(),
      ),
    job.repeatedLines &&
      notice(
        "warn",
        "repeated",
        `Up to ${count(job.repeatedLines, "line")} may be in ${job.destination} twice, since objects were read again.`,
      ),
    job.tallyPending &&
      notice(
        "info",
        "tally",
        `${job.destination} is still to be asked for its count, so more lines may turn out delivered.`,
      ),
  ];
}
