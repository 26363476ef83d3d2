// The filter builder.

import { el, sync } from "../lib/dom.js";
import { fieldsOf } from "../lib/fields.js";
import { spelt } from "../lib/spelling.js";
import { printable, shortened } from "../lib/words.js";
import { Mistake, button, input, select } from "./controls.js";
import { bound, editableRows } from "./rows.js";

// Those that a row of the builder can edit.
const OPERATIONS = {
  eq: "is",
  neq: "is not",
  contains: "contains",
  ncontains: "lacks",
  regex: "regex",
  nregex: "not regex",
};
const MOST_NAMES = 500;
const MOST_VALUES = 30;
const LONGEST_VALUE = 100;

export function filterChips(filters) {
  return filters.map((filter) => el("code.chip", printable(shortened(spelt(filter), 300))));
}

// Any other filter comes from a job or a link. It is shown, can be removed, and is sent on as it is.
function isEditable({ operation, type }) {
  return Object.hasOwn(OPERATIONS, operation) && type !== "anywhere";
}

export function filterBuilder(filters, onchange) {
  const [names, values] = [el("datalist", { id: "field-names" }), el("datalist", { id: "field-values" })];
  const hints = el("div");
  // The values seen of each field.
  const seen = new Map();
  const options = (texts) => [...texts].sort().map((value) => el("option", { value }));

  function changed() {
    drawHints();
    onchange();
  }

  function build(filter) {
    if (!isEditable(filter)) return [el("div.whole", filterChips([filter]))];
    const onfocus = () => values.replaceChildren(...options(seen.get(filter.field) ?? []));
    return [
      filter.type === "message"
        ? el("span.fixed", "message")
        : input({
            "aria-label": "Field",
            placeholder: "field",
            list: names.id,
            ...bound(filter, "field", changed),
          }),
      select(Object.entries(OPERATIONS), filter.operation, {
        "aria-label": "Operation",
        ...bound(filter, "operation", changed),
      }),
      input({
        "aria-label": "Value",
        placeholder: "value",
        list: values.id,
        onfocus,
        ...bound(filter, "value", changed),
      }),
    ];
  }

  function drawHints() {
    const some = (test) => list.rows.some(({ item }) => test(item));
    sync(
      hints,
      some(({ operation }) => operation?.endsWith("regex")) &&
        el(
          "p.hint",
          [
            "A Go pattern must match the whole value: write ",
            el("code", ".*timeout.*"),
            ", not ",
            el("code", "timeout"),
          ],
          [". A dot stops at a newline unless the pattern starts with ", el("code", "(?s)"), "."],
        ),
      some(({ field }) => field === "message") &&
        el(
          "p.hint",
          "This tests a label or facet named message. To test the line's text, add a message filter.",
        ),
    );
  }

  const adder = (label, type, operation) =>
    button(label, () => list.add({ field: "", operation, value: "", type }).querySelector("input").focus(), {
      kind: "quiet",
    });
  const adders = [adder("+ Field filter", "labels", "eq"), adder("+ Message filter", "message", "contains")];
  const list = editableRows({
    noun: "filter",
    items: filters,
    build,
    refuge: () => adders[0],
    onchange: changed,
  });
  const filled = () =>
    list.rows.filter(({ item }) => item.field || item.value || isEmptyTest(item) || !isEditable(item));
  drawHints();

  return {
    node: el("div.stack.tight", list.node, hints, el("div.row.tight", adders), names, values),
    add(filter) {
      list.add({ ...filter, type: "labels" });
      changed();
    },
    read: () => filled().map(asSent),
    // The API's complaint about one filter as a Mistake in its row, or else the error as it is.
    explain(error) {
      const [, index, problem] = error.message.match(/^filters\[(\d+)\]\.value: (.*)/s) ?? [];
      const control = filled()[index]?.node.querySelector("[aria-label=Value]");
      return control ? new Mistake(control, `Filter ${Number(index) + 1}: ${problem}`) : error;
    },
    suggest({ fields = [], lines = [] }) {
      const found = lines.flatMap((line) => [...fieldsOf(line.labels), ...fieldsOf(line.facets)]);
      for (const { name, text, filterable } of [...fields.map((name) => ({ name })), ...found]) {
        if (!seen.has(name) && seen.size < MOST_NAMES) seen.set(name, new Set());
        if (filterable && text.length <= LONGEST_VALUE && seen.get(name)?.size < MOST_VALUES)
          seen.get(name).add(text);
      }
      sync(names, options(seen.keys()));
    },
  };
}

// A message filter with no value, other than the one that a new row starts as.
function isEmptyTest({ type, operation }) {
  return type === "message" && operation !== "contains";
}

function asSent({ item, node }) {
  if (!isEditable(item)) return item;
  const { field, operation, value, type } = item;
  if (type === "message") return { operation, value, type };
  if (!field)
    throw new Mistake(node.querySelector("input"), "A field filter needs the name of a label or facet.");
  return { field, operation, value, type: "labels" };
}
