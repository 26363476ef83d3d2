// The buttons that change a job, or make another from it.

import { call, submitter } from "../lib/api.js";
import { draftOf, isCountingRun } from "../lib/counting-run.js";
import { el, sync } from "../lib/dom.js";
import { draftLink } from "../lib/draft.js";
import { requestOf } from "../lib/job.js";
import { go, link } from "../lib/routes.js";
import { session } from "../lib/session.js";
import { count, figure } from "../lib/words.js";
import { allowanceFields } from "../widgets/allowance.js";
import { button } from "../widgets/controls.js";
import { ask } from "../widgets/dialog.js";
import { actionFailure, toast } from "../widgets/notices.js";

// A failure that may pass is shown for this long, and then until the API answers again.
const PASSING_FAILURE_MS = 5000;

export function jobActions(destination, refresh, signal) {
  const [buttons, problem] = [el("div.row.end"), el("div")];
  const submit = submitter();
  let [job, busy, problemUntil] = [null, false, Infinity];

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
      problemUntil = error.passing ? performance.now() + PASSING_FAILURE_MS : Infinity;
      sync(problem, actionFailure(error));
    }
    busy = false;
    draw();
  }

  async function start(changes) {
    const jobId = await submit({ ...requestOf(job), ...changes });
    if (!signal.aborted) go(link("jobs", jobId));
  }

  const formLink = () => draftLink(isCountingRun(job) ? draftOf(job.jobId, requestOf(job)) : requestOf(job));

  function runForReal() {
    if (isCountingRun(job)) return go(formLink());
    if (!job.wouldPassCap) return attempt(start);
    const allowance = allowanceFields({ ...job, maxLines: job.filteredLines });
    const warning =
      `It would deliver ${count(job.filteredLines, "line")}, and fail at its cap of ${figure(job.maxLines)}. ` +
      "To get them all, run it with the higher cap below.";
    const content = [el("p", warning), allowance.node];
    ask({
      title: "A real run would fail",
      content,
      yes: "Run with this cap",
      act: () => start(allowance.read()),
    });
  }

  function cancel() {
    const delivered = job.sends && " The lines it has delivered stay.";
    ask({
      title: "Cancel this job?",
      content: el("p", "It stops for good, and cannot be resumed or retried.", delivered),
      yes: "Cancel job",
      no: "Keep it",
      kind: "danger",
      act: () => change("cancel"),
    });
  }

  // What a purge would delete.
  function holdings() {
    return [
      job.sends && destination?.retentionEnforced && !job.purgedAtMs && "lines",
      job.countBy && !job.countsPurgedAtMs && "counts",
    ].filter(Boolean);
  }

  function purge() {
    const held = holdings();
    const inWords = {
      lines: `its ${count(job.deliveredLines, "line")} from ${job.destination}`,
      counts: "its counts",
    };
    const what = held.map((each) => inWords[each]).join(" and ");
    ask({
      title: `Purge this job's ${held.join(" and ")}?`,
      content: el("p", `This deletes ${what} now, and cannot be undone. The archive is not touched.`),
      yes: `Purge ${held[0]}`,
      no: "Keep them",
      kind: "danger",
      // A purge that fails may go on by itself, so "Keep them" is not offered again. The page says how it stands.
      act: () => attempt(() => change("purge")),
    });
  }

  function retry() {
    const allowance = allowanceFields(job);
    const advice =
      "It goes on from where it stopped, and reads replaced objects again. A cap can be changed, but not removed.";
    const content = [el("p", advice), allowance.node];
    ask({ title: "Retry this job", content, yes: "Retry job", act: () => change("retry", allowance.read()) });
  }

  const action = (label, act, more) => button(label, act, { once: true, disabled: busy, ...more });
  const plain = (label, name, more) => action(label, () => attempt(() => change(name)), more);

  function controls() {
    const status = job.jobStatus;
    // One key for both, so that the focus stays when one turns into the other.
    const key = "pause or resume";
    const title = "Take in the objects that have arrived or changed since";
    return [
      status === "DONE" &&
        job.isDryRun &&
        session.maySendTo(job.destination) &&
        action(isCountingRun(job) ? "Run for real…" : "Run for real", runForReal, { kind: "primary" }),
      status === "HYDRATING" && plain("Pause", "pause", { key }),
      status === "PAUSED" && plain("Resume", "resume", { key }),
      status === "DONE" && job.isReopenable && plain("Refresh", "refresh", { title }),
      status === "FAILED" && job.isReopenable && action("Retry…", retry, { kind: "primary" }),
      !job.ended && action("Cancel…", cancel),
      job.purgePending
        ? plain("Purge now", "purge")
        : job.ended && holdings().length && action("Purge…", purge),
    ];
  }

  function draw() {
    sync(
      buttons,
      session.mayChange(job) && controls(),
      !session.readOnly && !job.isIndex && el("a.plain", { href: formLink() }, "Edit as new job"),
    );
  }

  return {
    buttons,
    problem,
    show(latest) {
      const hasMovedOn = ["jobStatus", "purgedAtMs", "purgeError"].some((key) => job?.[key] !== latest[key]);
      if (hasMovedOn || performance.now() > problemUntil) sync(problem);
      job = latest;
      draw();
    },
  };
}
