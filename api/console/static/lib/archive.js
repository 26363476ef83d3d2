// What an archive spans, and how much it stores in each hour.

import { call } from "./api.js";
import { session } from "./session.js";
import { HOUR, LONGEST_RANGE } from "./time.js";

const FRESH_MS = 60_000;
const UNKNOWN = { layout: null, fields: [], span: null, grain: 1, complete: false };
let recent = null;

// Adds `span`, which is null if no key holds a date, and `grain`: the hours that one key stands for.
export async function describe(archiveName) {
  const { token, readOnly } = session;
  if (readOnly) return UNKNOWN;
  if (recent?.found.archiveName === archiveName && recent.token === token && Date.now() < recent.until) {
    return recent.found;
  }
  const found = { ...UNKNOWN, ...(await call("describe-archive", { archiveName })) };
  if (found.lastHourTsMs !== null) Object.assign(found, extent(found));
  recent = { found, token, until: Date.now() + FRESH_MS };
  return found;
}

function extent({ firstHourTsMs, lastHourTsMs, keyHours }) {
  return { span: { start: firstHourTsMs, end: lastHourTsMs + HOUR }, grain: keyHours };
}

export async function volume(archiveName, { start, end }, grain) {
  // An estimate counts the margins into its first and last hour, so ask for more and leave those out.
  const before = Math.min(grain * HOUR, start, LONGEST_RANGE - (end - start) - HOUR);
  const found = await call("estimate", { archiveName, startTsMs: start - before, endTsMs: end + HOUR });
  const hours = found.hours.map(({ startTsMs, objects }) => ({ start: startTsMs, objects, bytes: 0 }));
  found.hours.forEach(({ bytes }, at) => {
    if (at === 0 && before) return;
    for (const hour of hours.slice(at, at + grain)) hour.bytes += bytes / grain;
  });
  return { hours: hours.slice(before / HOUR, -1), complete: found.complete };
}
