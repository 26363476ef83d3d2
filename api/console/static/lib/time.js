// Times, always in UTC and as Unix milliseconds.

import { damagedLink } from "./routes.js";

export const SECOND = 1000;
export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;
export const LONGEST_RANGE = (3 * 365 + 1) * DAY;

const UNITS = { s: SECOND, m: 60_000, h: HOUR, d: DAY, w: 7 * DAY, y: 365 * DAY };
const UNIT_NAMES = { d: "day", h: "hour", m: "minute", s: "second" };
const STAMP = /^(\d{4}-\d\d-\d\d)(?:[t ]+(\d\d:\d\d)(:\d\d(?:\.\d+)?)?)? ?(z|utc|[+-]\d\d:?\d\d)?$/;
const END_OF_TIME = Date.UTC(2262, 0);

// The lengths of bars, and of the gaps between labels.
export const ROUND_STEPS = "1s 5s 15s 30s 1m 2m 5m 10m 15m 30m 1h 2h 3h 6h 12h 1d 2d 1w 2w"
  .split(" ")
  .map(parseDuration);

export const overlap = (one, other) =>
  Math.max(0, Math.min(one.end, other.end) - Math.max(one.start, other.start));
export const floorTo = (ms, step) => Math.floor(ms / step) * step;
export const ceilTo = (ms, step) => Math.ceil(ms / step) * step;

// 2024-07-03 15:00, with seconds and milliseconds only if it has them.
export function moment(ms) {
  return new Date(ms)
    .toISOString()
    .replace("T", " ")
    .replace(/(:00)?\.000Z$|Z$/, "");
}

export function toTheSecond(ms) {
  return `${new Date(ms).toISOString().slice(0, 19).replace("T", " ")} UTC`;
}

function inLink(ms) {
  return `${moment(ms).replace(" ", "T")}Z`;
}

export function period({ start, end }) {
  const [from, to] = [moment(start), moment(end)];
  return `${from} → ${from.slice(0, 10) === to.slice(0, 10) ? to.slice(11) : to}`;
}

// In its two largest units.
export function duration(ms) {
  const left = Math.max(0, Math.round(ms / 1000) * 1000);
  for (const [large, small] of ["yd", "dh", "hm", "ms"]) {
    if (left < UNITS[large]) continue;
    const rest = Math.floor((left % UNITS[large]) / UNITS[small]);
    return `${Math.floor(left / UNITS[large])}${large}${rest ? ` ${rest}${small}` : ""}`;
  }
  return `${left / 1000}s`;
}

// "hour", or "5 minutes".
export function stepInWords(ms) {
  const [unit, name] = Object.entries(UNIT_NAMES).find(([each]) => ms % UNITS[each] === 0);
  return ms === UNITS[unit] ? name : `${ms / UNITS[unit]} ${name}s`;
}

// An integer and s, m, h, d or w. NaN otherwise.
export function parseDuration(text) {
  const [, number, unit] = text.match(/^(\d+)([smhdw])$/) ?? [];
  return number * UNITS[unit];
}

// Takes what the command line takes. NaN if it is not a time.
export function parseTime(typed) {
  const ms = milliseconds((typed ?? "").trim().toLowerCase());
  return ms >= 0 && ms < END_OF_TIME ? ms : NaN;
}

// A range, or null, or the two texts of one that was typed wrongly, as `typed`. Throws on a damaged link.
export function rangeInQuery(query) {
  if (query.has("from") || query.has("to")) {
    const [start, end] = [parseTime(query.get("from")), parseTime(query.get("to"))];
    if (!(start < end)) throw damagedLink();
    return { start, end };
  }
  const typed = [query.get("typedFrom") ?? "", query.get("typedTo") ?? ""];
  return typed.some(Boolean) ? { typed } : null;
}

export function rangeAsQuery(range) {
  if (range?.typed) return { typedFrom: range.typed[0], typedTo: range.typed[1] };
  return range ? { from: inLink(range.start), to: inLink(range.end) } : {};
}

function milliseconds(text) {
  if (/^\d{12,}$/.test(text)) return Number(text);
  const age = text === "now" ? 0 : parseDuration(text);
  if (age >= 0) return floorTo(Date.now(), 1000) - age;
  const [, day, clock = "00:00", seconds = ":00", zone = "z"] = text.match(STAMP) ?? [];
  // Date.parse takes 30 February for a day in March.
  if (!day || !new Date(day).toJSON()?.startsWith(day)) return NaN;
  const offset = /\d/.test(zone) ? `${zone.slice(0, 3)}:${zone.slice(-2)}` : "Z";
  return Date.parse(`${day}T${clock}${seconds}${offset}`);
}
