// Walking back and forth through a call that gives a cursor for its next page.

import { figure } from "../lib/words.js";
import { pager } from "./controls.js";

// A place is { cursor, skipped, before }: what to send, how many rows came earlier, and the place before it.
export const FIRST_PAGE = { cursor: null, skipped: 0, before: null };

export function cursorPager(noun, place, rows, cursor, turnTo) {
  const skipped = place.skipped + rows;
  return pager(
    rows &&
      `${noun} ${figure(place.skipped + 1)}–${figure(skipped)}${cursor ? "" : ` of ${figure(skipped)}`}`,
    place.before && (() => turnTo(place.before)),
    cursor && (() => turnTo({ cursor, skipped, before: place })),
  );
}

// For a call that goes either way from a cursor. Such a place is { cursor, backwards, skipped }, each optional.
// With no cursor it is the start, the end, or where the user `hasJumped` to. `cursor` is the answer's.
export function twoWayPager(noun, place, { rows, cursor, hasJumped }, turnTo) {
  const isInside = Boolean(place.cursor) || hasJumped;
  const [near, far] = [isInside && { cursor: place.cursor }, cursor && { cursor }];
  const [before, after] = place.backwards ? [far, near] : [near, far];
  const first = before ? rowsBefore(place, rows) : 0;
  const last = first + rows;
  const numbers = `${noun} ${figure(first + 1)}–${figure(last)}${after ? "" : ` of ${figure(last)}`}`;
  const text = first >= 0 ? numbers : after ? "" : "The end";
  const back = before && (() => turnTo({ ...before, backwards: true, skipped: first }));
  const forth = after && (() => turnTo({ ...after, skipped: last }));
  return (rows || back || forth) && pager(rows && text, back, forth);
}

// NaN if that is not known, as after a jump.
function rowsBefore({ backwards, skipped = NaN }, rows) {
  if (!backwards) return skipped;
  return skipped > rows ? skipped - rows : NaN;
}

export function placeAsQuery({ cursor, backwards, skipped }) {
  return { cursor, backwards, skipped };
}

export function placeIn(query) {
  const skipped = parseInt(query.get("skipped"));
  return { cursor: query.get("cursor"), backwards: query.has("backwards"), skipped };
}

// After a turn of the page, its first row may be far above the buttons.
export function revealTop(node) {
  if (node.getBoundingClientRect().top < 0) node.scrollIntoView();
}
