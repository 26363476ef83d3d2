// A list of log lines, each of which opens to show its labels and facets.

import { el } from "../lib/dom.js";
import { fieldsOf } from "../lib/fields.js";
import { printable, shortened } from "../lib/words.js";
import { copy } from "./clipboard.js";
import { button, iconButton } from "./controls.js";

const LONGEST_SUMMARY = 400;
const LONGEST_LEVEL = 13;
const TONES = [
  [/^(err|fatal|crit|emerg|alert|panic)/i, "bad"],
  [/^warn/i, "warn"],
];

// `onfilter` takes a filter that the user picked from a line. `fixed` names the labels that filters cannot see.
export function lineList(lines, onfilter, fixed = []) {
  const rows = lines.map((line) => {
    // Built on first use: a page may hold megabytes of messages and thousands of fields.
    const ontoggle = () => row.children.length === 1 && row.append(detail(line, onfilter, fixed));
    const row = el("details.line", { ontoggle }, summary(line));
    return row;
  });
  const list = el("div.lines", { onkeydown: step }, rows);
  const longest = Math.max(0, ...lines.map((line) => levelOf(line).length));
  list.style.setProperty("--level", `${Math.min(longest, LONGEST_LEVEL)}ch`);
  return list;
}

function firstOf({ labels, facets }, ...names) {
  return (
    names.flatMap((name) => [labels[name], facets[name]]).find((value) => typeof value === "string") ?? ""
  );
}

const levelOf = (line) => firstOf(line, "level", "severity", "status");

function summary(line) {
  const { timestamp, message } = line;
  const brief = (text) => printable(shortened(text, LONGEST_SUMMARY));
  const level = levelOf(line);
  return el(
    "summary",
    el("time", timestamp.slice(0, 23).replace("T", " ")),
    el("span.level", { "data-tone": TONES.find(([pattern]) => pattern.test(level))?.[1] }, brief(level)),
    el("span.service", brief(firstOf(line, "service", "service.name", "source"))),
    el("span.message", brief(message) || el("span.muted", "no message")),
  );
}

function detail(line, onfilter, fixed) {
  const group = (title, object, hidden) => {
    const fields = fieldsOf(object).map((each) => fieldRow(each, !hidden.includes(each.name) && onfilter));
    return el(
      "section",
      { "aria-label": title },
      el("h3", title),
      fields.length ? el("dl", fields) : el("p.muted", "none"),
    );
  };
  return el(
    "div.detail",
    line.message && el("pre", { tabindex: 0 }, printable(line.message)),
    el("div.groups", group("Labels", line.labels, fixed), group("Facets", line.facets, [])),
    el(
      "div.row",
      el("span.muted", line.timestamp),
      button("Copy as JSON", () => copy(JSON.stringify(line)), { kind: "quiet" }),
    ),
  );
}

function fieldRow({ name, text, filterable }, onfilter) {
  const picker = (sign, verb, operation) =>
    iconButton(
      sign,
      `${verb} lines with this ${name}`,
      () => onfilter({ field: name, operation, value: text }),
      {
        once: true,
      },
    );
  return el(
    "div",
    el("dt", printable(name)),
    el("dd", printable(text)),
    el("dd.pickers", filterable && onfilter && [picker("=", "Keep", "eq"), picker("≠", "Drop", "neq")]),
  );
}

function step(event) {
  const sibling = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
  if (!sibling || !event.target.matches("summary")) return;
  event.preventDefault();
  event.target.parentElement[sibling]?.firstElementChild.focus();
}
