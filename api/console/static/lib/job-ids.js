// A job's id, from the start of it.

import { call } from "./api.js";

const WHOLE_LENGTH = 36;
const PAGE = 50;

export const shortId = (jobId) => jobId.slice(0, 8);

// None, one or a few. A search also finds the jobs that have the text in a tag, so it can take several pages.
export async function idsStartingWith(typed) {
  const start = typed.trim().toLowerCase();
  if (start.length >= WHOLE_LENGTH) return [start];
  const ids = new Set();
  for (const kind of ["replay", "index"]) {
    for (let offset = 0; ids.size < 2; offset += PAGE) {
      const page = await call("list-jobs", { search: start, kind, count: PAGE, offset });
      for (const { jobId } of page) if (jobId.startsWith(start)) ids.add(jobId);
      if (page.length < PAGE) break;
    }
  }
  return [...ids];
}
