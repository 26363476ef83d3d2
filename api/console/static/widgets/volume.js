// The panel around the chart: which stretch of an archive is in view.

import { volume } from "../lib/archive.js";
import { el, sync } from "../lib/dom.js";
import { loader } from "../lib/loading.js";
import { DAY, HOUR, LONGEST_RANGE, ceilTo, floorTo, overlap, period } from "../lib/time.js";
import { count, size } from "../lib/words.js";
import { chart, periodsOf, stepFor, sum } from "./chart.js";
import { button, iconButton, panel } from "./controls.js";
import { empty, loadFailure, loading, notice } from "./notices.js";

const WIDTHS = { "24h": DAY, "7d": 7 * DAY, "30d": 30 * DAY, "1y": 365 * DAY };
// Listing is paid for by the request, so a long archive opens on its last week.
const SHOWN_WHOLE = 14 * DAY;

export function volumePanel(signal, onpick) {
  const [tools, notes, body] = [el("div.row.grows"), el("div"), el("div.volume", loading())];
  let archive, view, picked, drawn;

  const volumes = loader({
    signal,
    node: body,
    load: () => volume(archive.name, view),
    fail(error) {
      sync(notes, loadFailure(error));
      body.replaceChildren();
    },
    show({ periods, undated, complete }) {
      const inView = periods.filter((each) => overlap(each, view));
      const marks = (archive.indexed ?? []).filter((each) => overlap(each, view));
      drawn = chart({ ...barsOf(inView, view), marks }, (range) => {
        picked = range;
        drawTools();
        onpick(range);
      });
      drawn.select(picked);
      body.replaceChildren(drawn.node, legend(inView, marks, undated));
      sync(
        notes,
        !complete &&
          notice("warn", "partial", "The listing ran out of time, so bars are missing or short. Zoom in."),
        complete &&
          !inView.length &&
          notice("info", "bare", "Nothing is stored in this stretch. Move it, widen it, or type a range."),
      );
    },
  });

  function look(start, end, ask = volumes.ask) {
    const last = Math.max(ceilTo(end, HOUR), DAY);
    view = { start: Math.max(floorTo(start, HOUR), last - LONGEST_RANGE, 0), end: last };
    drawTools();
    ask();
  }

  function lookAround({ start, end }, ask) {
    const room = Math.min(
      Math.max((end - start) / 4, 3 * HOUR),
      Math.max(0, LONGEST_RANGE - (end - start)) / 2,
    );
    look(start - room, end + room, ask);
  }

  // Keeps the picked range in the middle, or else the end where it is.
  function resize(width) {
    const latest = Math.max(archive.span?.end ?? Date.now(), view.end);
    const end = picked ? Math.min((picked.start + picked.end + width) / 2, latest) : view.end;
    look(ceilTo(end, HOUR) - width, end);
  }

  function drawTools() {
    if (!view) return sync(tools);
    const { span } = archive;
    const width = view.end - view.start;
    const long = !span || span.end - span.start > LONGEST_RANGE;
    const quiet = (label, act, options) => button(label, act, { kind: "quiet", ...options });
    sync(
      tools,
      el("span.muted", `${period(view)} UTC`),
      el(
        "div.row.tight.end",
        quiet("Zoom to range", () => lookAround(picked), { disabled: !picked }),
        Object.entries(WIDTHS).map(([label, ms]) =>
          quiet(label, () => resize(ms), { "aria-pressed": ms === width }),
        ),
        long ? quiet("3y", () => resize(LONGEST_RANGE)) : quiet("All", () => look(span.start, span.end)),
        iconButton("‹", "Earlier", () => look(view.start - width, view.start, volumes.askSoon), {
          disabled: view.start <= (span?.start ?? 0),
        }),
        iconButton("›", "Later", () => look(view.end, view.end + width, volumes.askSoon), {
          disabled: view.end >= (span?.end ?? Date.now()),
        }),
      ),
    );
  }

  function replaceChart(content) {
    volumes.drop();
    view = drawn = null;
    drawTools();
    sync(notes);
    body.replaceChildren(content);
  }

  return {
    node: panel("Stored volume", tools, notes, body),
    wait: () => replaceChart(loading()),
    fail: (error) => replaceChart(loadFailure(error)),
    // `described` is what `describe` gave.
    open(name, described) {
      archive = { ...described, name };
      const { span, complete, layout } = described;
      if (!span && complete) return replaceChart(noChart(layout));
      const end = span?.end ?? ceilTo(Date.now(), HOUR);
      look(span && end - span.start <= SHOWN_WHOLE ? span.start : end - 7 * DAY, end);
      if (picked && !overlap(picked, view)) lookAround(picked);
    },
    select(range) {
      picked = range;
      drawn?.select(range);
      if (view && range && !overlap(range, view)) lookAround(range, volumes.askSoon);
      drawTools();
    },
  };
}

// Each object's bytes are spread evenly over its key's period.
function barsOf(periods, view) {
  const step = stepFor(view, HOUR);
  const bars = periodsOf(view, step).map((bar) => {
    const some = periods.filter((each) => overlap(each, bar));
    const bytes = sum(some.map((each) => (each.bytes * overlap(each, bar)) / (each.end - each.start)));
    return { ...bar, layers: [bytes], objects: sum(some.map((each) => each.objects)) };
  });
  const detail = ({ layers, objects }) => `${size(layers[0])} in ${count(objects, "object")}`;
  return { title: "Stored volume", bars, step, amount: size, detail };
}

function legend(periods, marks, undated) {
  const isSpread = periods.some(({ start, end }) => end - start > 2 * HOUR);
  const left = count(undated, "object");
  return el(
    "div.legend",
    marks.length && el("span", { "data-state": "indexed" }, "indexed"),
    isSpread && el("p.hint", "Where a key stands for a day or more, its object is spread evenly over that."),
    undated && el("p.hint", `Not shown: ${left} with no sure date in the key, which every job reads.`),
  );
}

function noChart(layout) {
  if (!layout)
    return empty("This archive holds no logs", "Its folder has no object that could be read as logs.");
  return empty(
    "The keys of this archive hold no sure dates",
    "So there is no volume per hour. Type a range: a job reads every object, and keeps the lines whose own time is in it.",
  );
}
