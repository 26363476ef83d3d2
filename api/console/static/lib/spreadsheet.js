// Lines as CSV, in which no value from a log acts on a spreadsheet. A test holds it equal to `hydration logs --csv`.

import { escaped } from "./words.js";

export const USUAL_COLUMNS = ["timestamp", "level", "service", "message"];

// Some spreadsheets trim a cell first, and some take the full-width signs for the plain ones.
const FORMULA_START = /^([\s\x1c-\x1f\x85]*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n])/;
const NEGATIVE_NUMBER = /^-\d+(\.\d+)?([eE][+-]?\d+)?$/;
// All but the newline and the tab, so that a stack trace keeps its shape inside its cell.
const CONTROL = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

export function csvHeader(columns) {
  return `${columns.map(cell).join(",")}\r\n`;
}

export function csvRow(line, columns) {
  return csvHeader(columns.map((column) => valueOf(line, column)));
}

function cell(text) {
  const guard = FORMULA_START.test(text) && !NEGATIVE_NUMBER.test(text) ? "'" : "";
  const shown = text.replace(CONTROL, (control) => (control === "\r" ? "\\r" : escaped(control)));
  return `"${guard}${shown.replaceAll('"', '""')}"`;
}

// A key of the line itself, or else the first label or facet of that name.
function valueOf(line, column) {
  const found = Object.hasOwn(line, column) ? [line[column]] : readings([line.labels, line.facets], column);
  const value = found.find((each) => each !== null) ?? "";
  return typeof value === "string" ? value : JSON.stringify(value);
}

// Each value that a dotted path can mean, since a key may itself hold dots.
function readings(node, path) {
  if (Array.isArray(node)) return node.flatMap((element) => readings(element, path));
  if (node === null || typeof node !== "object" || JSON.isRawJSON(node)) return [];
  const nested = Object.keys(node)
    .filter((key) => path.startsWith(`${key}.`))
    .flatMap((key) => readings(node[key], path.slice(key.length + 1)));
  return Object.hasOwn(node, path) ? [node[path], ...nested] : nested;
}
