// The buttons that change a job, or make another from it.

import { call, submitter } from "../lib/api.js";
import { el, sync } from "../lib/dom.js";
import { draftLink } from "../lib/draft.js";
import { requestOf } from "../lib/job.js";
import { go, link } from "../lib/routes.js";
import { session } from "../lib/session.js";
import { count } from "../lib/words.js";
import { allowanceFields } from "../widgets/allowance.js";
import { button } from "../widgets/controls.js";
import { ask } from "../widgets/dialog.js";
import { actionFailure, toast } from "../widgets/notices.js";

export function jobActions(destination, refresh, signal) {
  const [buttons, problem] = [el("div.row.end"), el("div")];
  const submit = submitter();
  let job;
  let busy = false;

  async function change(name, more = {}) {
    try {
      toast((await call(name, { jobId: job.jobId, ...more })).message);
    } finally {
      refresh();
    }
  }

  async function attempt(act) {
    busy = true;
    draw();
    try {
      await act();
      sync(problem);
    } catch (error) {
      sync(problem, actionFailure(error));
    }
    busy = false;
    draw();
  }

  async function runForReal() {
    const jobId = await submit(requestOf(job));
    if (!signal.aborted) go(link("jobs", jobId));
  }

  function cancel() {
    const content = el(
      "p",
      "It stops for good, and cannot be resumed or retried. The lines it has delivered stay.",
    );
    ask({
      title: "Cancel this job?",
      content,
      yes: "Cancel job",
      no: "Keep it",
      kind: "danger",
      act: () => change("cancel"),
    });
  }

  function purge() {
    const lines = count(job.deliveredLines, "line");
    const content = el(
      "p",
      `This deletes its ${lines} from ${job.destination} now. The archive is not touched.`,
    );
    ask({
      title: "Purge this job's lines?",
      content,
      yes: "Purge lines",
      no: "Keep them",
      kind: "danger",
      act: () => change("purge"),
    });
  }

  function retry() {
    const allowance = allowanceFields(job);
    const advice =
      "It goes on from where it stopped, and reads replaced objects again. A cap can be changed, but not removed.";
    const content = [el("p", advice), allowance.node];
    ask({ title: "Retry this job", content, yes: "Retry job", act: () => change("retry", allowance.read()) });
  }

  function draw() {
    if (!job) return;
    const status = job.jobStatus;
    const title = session.readOnly && "A read-only token cannot change a job";
    const action = (label, act, more) =>
      button(label, act, { once: true, disabled: busy || session.readOnly, title, ...more });
    // One key for both, so that the focus stays when one turns into the other.
    const key = "pause or resume";
    const expired = job.expiresAtMs && job.expiresAtMs <= Date.now();
    const retriable = status === "FAILED" && !job.purgedAtMs && !job.purgePending && !expired;
    const purgeable = job.ended && !job.isDryRun && !job.purgedAtMs && destination?.retentionEnforced;
    sync(
      buttons,
      status === "DONE" &&
        job.isDryRun &&
        action("Run for real", () => attempt(runForReal), { kind: "primary" }),
      status === "HYDRATING" && action("Pause", () => attempt(() => change("pause")), { key }),
      status === "PAUSED" && action("Resume", () => attempt(() => change("resume")), { key }),
      retriable && action("Retry…", retry, { kind: "primary" }),
      !job.ended && action("Cancel…", cancel),
      purgeable && action("Purge…", purge),
      // A draft would take the stars for the values.
      !job.filterValuesHidden && el("a.plain", { href: draftLink(requestOf(job)) }, "Edit as new job"),
    );
  }

  return {
    buttons,
    problem,
    show(latest) {
      job = latest;
      draw();
    },
  };
}
