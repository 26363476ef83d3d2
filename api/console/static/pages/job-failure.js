// What a job lacks: each cause, and what to do about it.

import { call } from "../lib/api.js";
import { el, sync } from "../lib/dom.js";
import { loader } from "../lib/loading.js";
import { asSentence } from "../lib/plain-words.js";
import { session } from "../lib/session.js";
import { count, figure, printable, size } from "../lib/words.js";
import { notice } from "../widgets/notices.js";
import { causeOf, objectsLink } from "./job-objects.js";

const MOST_LISTED = 5;
// The errors that the job's own figures tell in full.
const TOLD_BY_FIGURES = /^(maxScanBytes|maxLines|[\d,]+ objects? (in|could not) |the destination rejected )/;

export function failureView(address, signal) {
  const node = el("div.failure");
  let [job, asked, failed] = [null, null, []];

  const objects = loader({
    signal,
    load: () => call("job-objects", { jobId: job.jobId, outcome: "failed", count: MOST_LISTED }),
    // The link still leads to them, and the job's next state asks again.
    fail: () => (asked = null),
    show(answer) {
      failed = answer.objects;
      draw();
    },
  });

  function draw() {
    const title = job.errorMsg ? "This job failed, and is incomplete." : "This job will be incomplete.";
    const found = causes(job, failed, address).filter(Boolean);
    const isNews = job.errorMsg || (!job.ended && found.length);
    sync(node, isNews && notice("bad", "failure", el("strong", title), found, job.errorMsg && wayOn(job)));
  }

  return {
    node,
    show(latest) {
      job = latest;
      const state = [job.jobStatus, job.endedAtMs, job.failedObjects].join();
      if (state !== asked) {
        [asked, failed] = [state, []];
        if (job.failedObjects) objects.ask();
        else objects.drop();
      }
      draw();
    },
  };
}

function causes(job, failed, address) {
  const cause = (key, what, advice, ...more) =>
    el("div.cause", { key }, el("p", what, " ", job.isReopenable && advice), more);
  const item = (each) => el("li", el("code", printable(each.key)), `: ${causeOf(each)}`);
  const [, rejection] = job.errorMsg?.match(/the destination rejected [\d,]+ lines?: (.*)/s) ?? [];
  return [
    job.errorMsg &&
      !TOLD_BY_FIGURES.test(job.errorMsg) &&
      cause("other", `It stopped: ${asSentence(job.errorMsg)}`, "Once that is mended, retry the job."),
    job.bytesTotal > (job.maxScanBytes ?? Infinity) &&
      cause(
        "bytes",
        `The range holds at least ${size(job.bytesTotal)}, and the job may read ${size(job.maxScanBytes)}.`,
        "Retry it with a higher “Most bytes to read”, or narrow the range in a new job.",
      ),
    job.deliveredLines > (job.maxLines ?? Infinity) &&
      cause(
        "lines",
        `It has delivered ${count(job.deliveredLines, "line")}, and its cap is ${figure(job.maxLines)}.`,
        "Retry it with a higher “Most lines to deliver”, or narrow the filters in a new job.",
      ),
    job.coldObjects &&
      !job.restoreColdObjects &&
      cause(
        "cold",
        `${count(job.coldObjects, "object")} in cold storage cannot be read until restored.`,
        "Retry the job with “Restore cold objects” ticked. In Azure, begin to rehydrate them yourself first.",
        objectsLink(address, "cold", `See ${count(job.coldObjects, "cold object")}`),
      ),
    job.failedObjects &&
      cause(
        "objects",
        `${count(job.failedObjects, "object")} could not be read whole.`,
        "Mend or replace each in the archive, and retry the job.",
        el("ul", failed.map(item)),
        objectsLink(address, "failed", `See ${count(job.failedObjects, "failed object")}`),
      ),
    job.rejectedLines &&
      cause(
        "rejected",
        `${job.destination} rejected ${count(job.rejectedLines, "line")}${rejection ? `: ${asSentence(rejection)}` : "."}`,
        "Mend that in the backend. Then retry, or start a new job if the backend would repeat lines.",
      ),
  ];
}

function wayOn(job) {
  if (!job.isReopenable) return el("p", "It cannot be retried after a purge or expiry: start a new job.");
  return !session.mayChange(job) && el("p", "This token cannot retry it: ask someone whose token can.");
}
