// Which archive is in view, what it spans, and how much it stores when.

import { call } from "./api.js";
import { session } from "./session.js";
import { DAY, HOUR } from "./time.js";

const FRESH_MS = 60_000;
// What a read-only token is not told.
const NO_SAMPLE = { formats: [], timeFields: [], fields: [], record: null };
// Folders that a file system or a tool keeps beside the archives.
const HIDDEN = /^[._@#$]|^lost\+found$/;
let recent = null;
let inView = null;

// The archive to open where the address names none.
export function usualArchive(names) {
  return names.includes(inView) ? inView : (names.find((name) => !HIDDEN.test(name)) ?? names[0]);
}

export function noteInView(archiveName) {
  inView = archiveName;
}

// Adds `span`, which is null if no key holds a date, and `indexed`: ranges, or null if the service has no index.
export async function describe(archiveName) {
  const { token, readOnly } = session;
  if (recent?.found.archiveName === archiveName && recent.token === token && Date.now() < recent.until) {
    return recent.found;
  }
  const answer = await call(readOnly ? "outline-archive" : "describe-archive", { archiveName });
  const { firstHourTsMs, lastHourTsMs, indexedSpans } = answer;
  const found = {
    ...NO_SAMPLE,
    ...answer,
    span: lastHourTsMs === null ? null : { start: firstHourTsMs, end: lastHourTsMs + HOUR },
    indexed: indexedSpans?.map(rangeOf) ?? null,
  };
  recent = { found, token, until: Date.now() + FRESH_MS };
  return found;
}

export function forgetDescription() {
  recent = null;
}

export function lastDayOf({ start, end }) {
  return { start: Math.max(start, end - DAY), end };
}

// The objects and bytes of each period that keys stand for, and how many objects have none.
// It sends no filters, with which the index would leave objects out.
export async function volume(archiveName, { start, end }) {
  const { periods, objects, complete } = await call("estimate", {
    archiveName,
    startTsMs: start,
    endTsMs: end,
  });
  return {
    periods: periods.map((each) => ({ ...each, ...rangeOf(each) })),
    undated: periods.reduce((left, each) => left - each.objects, objects),
    complete,
  };
}

function rangeOf({ startTsMs, endTsMs }) {
  return { start: startTsMs, end: endTsMs };
}
