// Telling the user what happened, or why there is nothing to see.

import { el } from "../lib/dom.js";
import { asSentence, inPlainWords } from "../lib/plain-words.js";
import { printable } from "../lib/words.js";

const TOAST_MS = 3000;
let toastTimer;

// The tone is info, good, warn or bad. `key` tells apart the notices of one place.
export function notice(tone, key, ...content) {
  return el("div.notice", { key, "data-tone": tone, role: tone === "bad" ? "alert" : "status" }, content);
}

// For a call that a loader makes again by itself if the cause may pass.
export function loadFailure(error) {
  if (error.passing) return notice("warn", "failure", `${asSentence(error.message)} Trying again…`);
  return notice("bad", "failure", inPlainWords(error.message));
}

// For a call that changes something, which only the user repeats.
export function actionFailure(error) {
  if (error.message === "too many concurrent jobs") {
    const jobs = el("a", { href: "#/jobs" }, "running job");
    return notice(
      "bad",
      "action",
      "Too many jobs are running. Try again when one has ended, or pause a ",
      jobs,
      ".",
    );
  }
  // An error with no status is the console's own, and is worded already.
  const text = error.status === undefined ? error.message : `That did not work: ${asSentence(error.message)}`;
  return notice("bad", "action", text, error.passing && " It is safe to try again.");
}

// Nothing if there are no errors.
export function unreadable(title, errors) {
  const causes = errors.map((text) => el("p", printable(text)));
  return errors.length && notice("bad", "errors", title, causes);
}

export function empty(title, ...advice) {
  return el("div.empty", { key: title }, el("strong", title), advice.length && el("p", advice));
}

export function loading() {
  return el("div.empty", { key: "loading" }, el("p", "Loading…"));
}

export function needsFullToken() {
  return empty("A read-only token cannot see log lines", "Sign in with a full token to read them.");
}

export function toast(text) {
  const node = document.querySelector("#toast");
  node.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => node.replaceChildren(), TOAST_MS);
}
