// The audit trail: each object that a job listed, and what became of it.

import { call } from "../lib/api.js";
import { el, sync } from "../lib/dom.js";
import { loader } from "../lib/loading.js";
import { inPlainWords } from "../lib/plain-words.js";
import { figure, printable, size } from "../lib/words.js";
import { select, table } from "../widgets/controls.js";
import { empty, loadFailure, loading } from "../widgets/notices.js";
import { FIRST_PAGE, cursorPager, revealTop } from "../widgets/paging.js";

const PAGE = 50;
const TONES = {
  read: "good",
  pending: "idle",
  failed: "bad",
  cold: "warn",
  restoring: "info",
  skipped: "idle",
};

export function objectsLink(address, outcome, text) {
  const href = address.to({ tab: "objects", outcome });
  const onclick = () => document.querySelector(".results").scrollIntoView();
  return el("a.more", { key: outcome, href, onclick }, text);
}

// An object's error, without the key that it starts with.
export function causeOf({ key, errorMsg }) {
  return inPlainWords(errorMsg.replace(`${key}: `, ""));
}

export function objectsTab({ address, signal }) {
  const choices = [["", "any outcome"], ...Object.keys(TONES).map((name) => [name, name])];
  const chosen = address.query.get("outcome") ?? "";
  const outcome = select(choices, chosen, { "aria-label": "Outcome", oninput: choose });
  const [problem, body] = [el("div"), el("div", loading())];
  const node = el("div", el("div.row.padded.search", outcome), problem, body);
  let [job, place, asked, waiting] = [null, FIRST_PAGE, null, false];

  const pages = loader({
    signal,
    load: () =>
      call("job-objects", {
        jobId: job.jobId,
        outcome: outcome.value || null,
        count: PAGE,
        cursor: place.cursor,
      }),
    fail(error) {
      [asked, waiting] = [null, false];
      sync(problem, loadFailure(error));
    },
    show({ objects, cursor }) {
      waiting = false;
      sync(problem);
      sync(
        body,
        objects.length
          ? table(["Key", "Outcome", "Size#", "Lines#", "ETag"], objects.map(row))
          : nothing(outcome.value),
        (objects.length || place.before) && cursorPager("Objects", place, objects.length, cursor, turnTo),
      );
      follow();
    },
  });

  function follow() {
    if (job.version !== asked && !waiting) load();
  }

  function load() {
    [asked, waiting] = [job.version, true];
    pages.ask();
  }

  function turnTo(next) {
    place = next;
    revealTop(node);
    load();
  }

  function choose() {
    address.keep({ outcome: outcome.value });
    turnTo(FIRST_PAGE);
  }

  return {
    node,
    show(latest) {
      job = latest;
      follow();
    },
  };
}

function row({ key, etag, size: bytes, outcome, reason, totalLines, errorMsg }) {
  return el(
    "tr",
    { key },
    el(
      "td.key",
      el("code", printable(key)),
      errorMsg && el("p", { "data-tone": "bad" }, causeOf({ key, errorMsg })),
    ),
    el(
      "td",
      el("span.badge", { "data-tone": TONES[outcome] }, outcome),
      !errorMsg && el("div.below", { title: reason }, reason),
    ),
    el("td.figure", size(bytes)),
    el("td.figure", figure(totalLines)),
    el("td", el("code.muted", etag)),
  );
}

function nothing(outcome) {
  return outcome
    ? empty(`No object is ${outcome}`)
    : empty("No objects", "An hour's objects show here once it is listed.");
}
