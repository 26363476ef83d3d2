// Bars over time, on which the pointer or the arrow keys pick a range.

import { el, sync } from "../lib/dom.js";
import { ROUND_STEPS, floorTo, period, stepInWords } from "../lib/time.js";
import { timeAxis } from "./axis.js";

const MOST_BARS = 200;
const HELP = "Drag to pick a range. With the keyboard: arrow keys move, and Shift extends.";

// The length of a bar: a multiple of `finest` that leaves few enough of them.
export function stepFor({ start, end }, finest) {
  const least = (end - start) / MOST_BARS;
  const fits = (step) => step >= least && step % finest === 0;
  return [finest, ...ROUND_STEPS].find(fits) ?? Math.ceil(least / finest) * finest;
}

// The periods of a range's bars. They start at multiples of the step, and those at the ends are cut to the range.
export function periodsOf({ start, end }, step) {
  const periods = [];
  for (let ms = floorTo(start, step); ms < end; ms += step) {
    periods.push({ start: Math.max(ms, start), end: Math.min(ms + step, end) });
  }
  return periods;
}

// A bar is a period with its `layers`: amounts, stacked from the bottom. `amount` puts one in words, and
// `detail` what a bar holds. `marks` are the indexed periods, which it underlines.
export function chart({ title, bars, step, amount, detail, marks = [] }, onpick) {
  const [start, end] = [bars[0].start, bars.at(-1).end];
  const tallest = Math.max(...bars.map((bar) => sum(bar.layers)));
  const x = (ms) => (100 * (Math.min(Math.max(ms, start), end) - start)) / (end - start);
  const band = (spec, range, place = { height: 100 }) =>
    el(spec, { x: x(range.start), width: x(range.end) - x(range.start), ...place });
  // `anchor` is the bar where a pick began, `reach` where it is now, and `pointed` the one being read.
  let picked, anchor, reach, pointed;
  let picking = false;

  function outline(some, layer) {
    const shapes = some.map((bar) => {
      if (!bar.layers[layer]) return "";
      const [left, right] = [x(bar.start), x(bar.end)];
      const inset = Math.min(0.125, (right - left) / 10);
      // The smallest bar is still tall enough to see.
      const scale = Math.max(88 / tallest, 1.5 / sum(bar.layers));
      const floor = 100 - scale * sum(bar.layers.slice(0, layer));
      return `M${left + inset} ${floor}v${-scale * bar.layers[layer]}H${right - inset}V${floor}z`;
    });
    return shapes.join("");
  }

  function draw() {
    const isWithin = (bar) => !picked || (bar.end > picked.start && bar.start < picked.end);
    const stack = (spec, some) =>
      bars[0].layers.map((_, layer) => el(spec, { "data-layer": layer, d: outline(some, layer) }));
    const { within = [], outside = [] } = Object.groupBy(bars, (bar) =>
      isWithin(bar) ? "within" : "outside",
    );
    const bar = bars[pointed];
    sync(
      svg,
      picked && band("rect.picked", picked),
      bar && band("rect.pointed", bar),
      stack("path.outside", outside),
      stack("path.within", within),
      marks.map((mark) => band("rect.mark", mark, { "data-state": "indexed", y: 100, height: 0.1 })),
    );
    if (picking) readout.textContent = period(picked);
    else readout.textContent = bar ? `${period(bar)} · ${detail(bar)}` : HELP;
  }

  function pick(index, extending) {
    pointed = reach = Math.min(Math.max(index, 0), bars.length - 1);
    if (!extending) anchor = reach;
    picked = { start: bars[Math.min(anchor, reach)].start, end: bars[Math.max(anchor, reach)].end };
    picking = true;
    draw();
  }

  function finish() {
    if (!picking) return;
    picking = false;
    draw();
    onpick(picked);
  }

  function indexOf(ms) {
    const found = bars.findIndex((bar) => ms < bar.end);
    return found < 0 ? bars.length - 1 : found;
  }

  function under(event) {
    const box = svg.getBoundingClientRect();
    return indexOf(start + ((event.clientX - box.left) / box.width) * (end - start));
  }

  function onkeydown(event) {
    const moves = {
      ArrowLeft: -1,
      ArrowRight: 1,
      PageUp: -12,
      PageDown: 12,
      Home: -bars.length,
      End: bars.length,
    };
    if (!(event.key in moves) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    pick((reach ?? -1) + moves[event.key], event.shiftKey && anchor != null);
  }

  const svg = el("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true });
  const readout = el("p.readout", { "aria-live": "polite" });
  const plot = el(
    "div.plot",
    {
      tabindex: 0,
      role: "application",
      "aria-label": `${title}. ${HELP}`,
      onkeydown,
      onkeyup: finish,
      onblur: finish,
      onpointerdown(event) {
        if (event.button) return;
        plot.setPointerCapture(event.pointerId);
        pick(under(event), event.shiftKey && anchor != null);
      },
      onpointermove(event) {
        if (plot.hasPointerCapture(event.pointerId)) return pick(under(event), true);
        pointed = under(event);
        draw();
      },
      onlostpointercapture: finish,
      onpointerleave() {
        pointed = null;
        draw();
      },
    },
    tallest && el("span.peak", `${amount(tallest)} per ${stepInWords(step)}`),
    svg,
  );

  draw();
  return {
    node: el("div.chart", plot, timeAxis(start, end), readout),
    // A chart that is replaced now would drop the user's pick or focus.
    get isInUse() {
      return picking || plot.matches(":focus-visible");
    },
    select(range) {
      // Its own pick, coming back: the anchor stays at the end where it was.
      if (range && range.start === picked?.start && range.end === picked.end) return;
      picked = range;
      [anchor, reach] = range ? [indexOf(range.start), indexOf(range.end - 1)] : [];
      draw();
    },
  };
}

export function sum(amounts) {
  return amounts.reduce((total, each) => total + each, 0);
}
