// A job's status and progress at a glance.

import { el } from "../lib/dom.js";

const TONES = {
  INIT: "idle",
  HYDRATING: "info",
  PAUSED: "warn",
  DONE: "good",
  FAILED: "bad",
  CANCELED: "idle",
};

export const STATUSES = Object.keys(TONES);

export function statusBadge({ jobStatus }) {
  return el("span.badge", { "data-tone": TONES[jobStatus] }, jobStatus);
}

// Nothing for a job that sends lines.
export function kindBadge({ sends, isIndex }) {
  return !sends && el("span.badge", { key: "kind" }, isIndex ? "index build" : "dry run");
}

export function progressBar({ jobStatus, share }) {
  const percent = Math.floor(share * 100);
  return el(
    "div.progress",
    el("progress", { max: 100, value: percent, "data-tone": TONES[jobStatus], "aria-label": "Share done" }),
    el("span", `${percent}%`),
  );
}
