// The New job form in the page's address, so that a draft can be shared, and survives Back and a reload.
// A draft holds what was typed, right or not.

import { damagedLink, link, packed, unpacked } from "./routes.js";
import { rangeAsQuery, rangeInQuery } from "./time.js";

export const USUAL_SETTLE_SECONDS = 900;
// Those that are one input's text.
const TEXTS = [
  "query",
  "destination",
  "retention",
  "maxScanBytes",
  "maxLines",
  "settle",
  "countBy",
  "interval",
];
const RANGE_KEYS = ["from", "to", "typedFrom", "typedTo"];
const KEYS = new Set([
  "draft",
  "archive",
  ...RANGE_KEYS,
  "filters",
  "tags",
  ...TEXTS,
  "restoreColdObjects",
  "end",
]);

// Takes a hydrate body, or a part of one.
export function draftLink(body) {
  const { retentionDurationValue: kept, settleSeconds = USUAL_SETTLE_SECONDS } = body;
  return linkTo({
    ...body,
    range: body.endTsMs && { start: body.startTsMs, end: body.endTsMs },
    tags: Object.entries(body.addTags ?? {}).map(([name, value]) => ({ name, value })),
    retention: kept && `${kept}${body.retentionDurationUnit[0]}`,
    settle: settleSeconds !== USUAL_SETTLE_SECONDS && `${settleSeconds}s`,
    countBy: body.countBy?.fields?.join(", "),
    interval: body.countBy?.interval,
  });
}

// A link that starts with `draft` ends with `end`, so that one which is cut short anywhere shows it.
export function linkTo(draft) {
  return link("new", "", {
    draft: 1,
    archive: draft.archiveName,
    ...rangeAsQuery(draft.range),
    filters: packed(draft.filters ?? []),
    tags: packed(draft.tags),
    ...Object.fromEntries(TEXTS.map((key) => [key, draft[key]])),
    restoreColdObjects: draft.restoreColdObjects,
    end: 1,
  });
}

// Throws on a damaged link.
export function draftIn(query) {
  const isCut = query.has("draft") && query.get("end") !== "1";
  const isOdd = (key) => !KEYS.has(key) || query.getAll(key).length > 1;
  if (isCut || [...query.keys()].some(isOdd)) throw damagedLink();
  return {
    archiveName: query.get("archive"),
    range: rangeInQuery(query),
    filters: filtersIn(query),
    tags: unpacked(query.get("tags"), (tag) => textsOf(tag, ["name", "value"])),
    ...Object.fromEntries(TEXTS.map((key) => [key, query.get(key) ?? ""])),
    restoreColdObjects: query.get("restoreColdObjects") === "true",
  };
}

export function filtersIn(query) {
  return unpacked(query.get("filters"), tidyFilter);
}

function tidyFilter(filter) {
  if (filter.filters) return { ...textsOf(filter, ["type"]), filters: filter.filters.map(tidyFilter) };
  const operand = filter.values ? { values: filter.values.map(String) } : textsOf(filter, ["value"]);
  return { ...textsOf(filter, ["field", "operation", "type"]), ...operand };
}

// Exactly these keys, as strings.
function textsOf(item, keys) {
  return Object.fromEntries(keys.map((key) => [key, String(item[key] ?? "")]));
}
