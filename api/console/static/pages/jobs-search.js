// The inputs that choose among jobs.

import { call } from "../lib/api.js";
import { el, sync } from "../lib/dom.js";
import { input, select } from "../widgets/controls.js";
import { STATUSES } from "../widgets/status.js";

const KINDS = [
  ["", "replays"],
  ["index", "index builds"],
];

export function jobSearch(query, oninput) {
  const given = (name) => query.get(name) ?? "";
  const suggested = { archiveName: suggestions("archive-names"), submittedBy: suggestions("submitters") };
  const typed = (name, label, placeholder) =>
    input({ "aria-label": label, placeholder, value: given(name), list: suggested[name]?.node.id, oninput });
  const statuses = [["", "any status"], ...STATUSES.map((status) => [status, status])];
  // By the names that list-jobs and the address have for them.
  const controls = {
    search: typed("search", "Search", "The start of an id, or text in a tag"),
    status: select(statuses, given("status"), { "aria-label": "Status", oninput }),
    archiveName: typed("archiveName", "Archive", "any archive"),
    submittedBy: typed("submittedBy", "Submitted by", "any submitter"),
    kind: select(KINDS, given("kind"), { "aria-label": "Kind", oninput }),
  };
  // Jobs can be found while the storage is down.
  call("list-archives").then(
    (archives) => suggested.archiveName.add(archives.map(({ name }) => name)),
    () => {},
  );

  return {
    node: el(
      "div.job-search",
      { role: "search" },
      Object.values(controls),
      Object.values(suggested).map(({ node }) => node),
    ),
    // Only what is set.
    read() {
      const values = Object.entries(controls).map(([name, control]) => [name, control.value.trim()]);
      return Object.fromEntries(values.filter(([, value]) => value));
    },
    suggest(jobs) {
      for (const [name, list] of Object.entries(suggested)) list.add(jobs.map((job) => job[name]));
    },
  };
}

function suggestions(id) {
  const [node, seen] = [el("datalist", { id }), new Set()];
  return {
    node,
    add(values) {
      for (const value of values) seen.add(value);
      sync(
        node,
        [...seen].sort().map((value) => el("option", { key: value, value })),
      );
    },
  };
}
