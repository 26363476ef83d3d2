// The filter builder: rows of inputs, and a query.

import { el, sync } from "../lib/dom.js";
import { fieldsOf } from "../lib/fields.js";
import {
  FIRST_OPERATIONS,
  OPERATIONS,
  asRow,
  asSent,
  asTyped,
  hasField,
  isFilled,
  takesList,
} from "../lib/filter-rows.js";
import { spelt } from "../lib/spelling.js";
import { printable, shortened } from "../lib/words.js";
import { Mistake, button, input, select } from "./controls.js";
import { queryBox } from "./query.js";
import { bound, editableRows } from "./rows.js";

const ADDERS = { labels: "+ Field filter", message: "+ Message filter", anywhere: "+ Anywhere" };
const MOST_NAMES = 500;
const MOST_VALUES = 30;
const LONGEST_VALUE = 100;

export function filterChips(filters) {
  return filters.map((filter) => el("code.chip", printable(shortened(spelt(filter), 300))));
}

export function filterBuilder(filters, onchange, queryText = "") {
  const [names, values] = [el("datalist", { id: "field-names" }), el("datalist", { id: "field-values" })];
  const hints = el("div");
  const query = queryBox(queryText, onchange);
  // The values seen of each field.
  const seen = new Map();
  const options = (texts) => [...texts].sort().map((value) => el("option", { value }));

  function changed() {
    drawHints();
    onchange();
  }

  function build(row) {
    if (row.whole) return [el("div.whole", filterChips([row.whole]))];
    const onfocus = () => values.replaceChildren(...options(seen.get(row.field.trim()) ?? []));
    return [
      hasField(row)
        ? input({
            "aria-label": "Field",
            placeholder: "field",
            list: names.id,
            ...bound(row, "field", changed),
          })
        : el("span.fixed", row.type),
      select(Object.entries(OPERATIONS), row.operation, {
        "aria-label": "Operation",
        ...bound(row, "operation", changed),
      }),
      input({
        "aria-label": "Value",
        placeholder: "value",
        list: values.id,
        onfocus,
        onpaste: (event) => (takesList(row) ? pasteAsList(event) : undefined),
        ...bound(row, "value", changed),
      }),
    ];
  }

  const drawHints = () => sync(hints, hintsFor(list.rows.map(({ item }) => item)));
  function addBlank(type) {
    list
      .add({ field: "", operation: FIRST_OPERATIONS[type], value: "", type })
      .querySelector("input")
      .focus();
  }
  const adders = Object.entries(ADDERS).map(([type, label]) =>
    button(label, () => addBlank(type), { kind: "quiet" }),
  );
  const list = editableRows({
    noun: "filter",
    items: filters.map(asRow),
    build,
    refuge: () => adders[0],
    onchange: changed,
  });
  const filled = () => list.rows.filter(({ item }) => isFilled(item));
  drawHints();

  return {
    node: el("div.stack.tight", query.node, list.node, hints, el("div.row.tight", adders), names, values),
    add(filter) {
      list.add(asRow(filter));
      changed();
    },
    // The rows, as the API's `filters`. Throws a Mistake.
    read: () => filled().map(checked),
    // The rows as they are, right or not, to build them again from.
    typed: () => filled().map(({ item }) => asTyped(item)),
    // The API's `query`, or "".
    query: query.read,
    // The API's complaint about a filter or the query as a Mistake in its input, or else the error as it is.
    explain(error) {
      const [, index, problem] = error.message.match(/^filters\[(\d+)\]\.values?(?:\[\d+\])?: (.*)/s) ?? [];
      const control = filled()[index]?.node.querySelector("[aria-label=Value]");
      if (control) return new Mistake(control, `Filter ${Number(index) + 1}: ${problem}`);
      return query.explain(error) ?? error;
    },
    forgetSuggestions: () => seen.clear(),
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

function checked({ item, node }) {
  if (!item.whole && hasField(item) && !item.field.trim())
    throw new Mistake(node.querySelector("input"), "A field filter needs the name of a label or facet.");
  return asSent(item);
}

// An input would make one value of a pasted column.
function pasteAsList(event) {
  event.preventDefault();
  const lines = event.clipboardData.getData("text/plain").trim();
  document.execCommand("insertText", false, lines.replace(/[\r\n\t]+/g, ", "));
}

function hintsFor(rows) {
  const hint = (applies, ...words) => rows.some((row) => !row.whole && applies(row)) && el("p.hint", words);
  return [
    hint(
      ({ operation }) => operation.endsWith("regex"),
      ["A Go pattern must match the whole value: write ", el("code", ".*timeout.*")],
      [", not ", el("code", "timeout")],
      [". A dot stops at a newline unless the pattern starts with ", el("code", "(?s)"), "."],
    ),
    hint(takesList, "Put commas between several values."),
    hint(
      (row) => !takesList(row) && row.value !== row.value.trim(),
      "A value starts or ends with a space, which a line must have too.",
    ),
    hint(
      ({ field }) => field.trim() === "message",
      "This tests a label or facet named message. To test the line's text, add a message filter.",
    ),
  ];
}
