// A hydrate body in the address of the New job page, so that a draft can be shared and survives Back.

import { link, packed, unpacked } from "./routes.js";
import { rangeAsQuery, rangeInQuery } from "./time.js";

export function draftLink(body) {
  const tags = Object.entries(body.addTags ?? {}).map(([name, value]) => ({ name, value }));
  return link("new", "", {
    archive: body.archiveName,
    ...rangeAsQuery(body.endTsMs && { start: body.startTsMs, end: body.endTsMs }),
    filters: packed(body.filters ?? []),
    tags: packed(tags),
    destination: body.destination,
    retention:
      body.retentionDurationValue && `${body.retentionDurationValue}${body.retentionDurationUnit[0]}`,
    maxScanBytes: body.maxScanBytes,
    maxLines: body.maxLines,
    restoreColdObjects: body.restoreColdObjects,
  });
}

export function draftIn(query) {
  return {
    archiveName: query.get("archive"),
    range: rangeInQuery(query),
    filters: filtersIn(query),
    tags: unpacked(query.get("tags"), (tag) => textsOf(tag, ["name", "value"])),
    destination: query.get("destination"),
    retention: query.get("retention") ?? "",
    maxScanBytes: query.get("maxScanBytes"),
    maxLines: query.get("maxLines"),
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
