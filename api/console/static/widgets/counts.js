// A job's counts: its matches over time, split by a field.

import { call } from "../lib/api.js";
import { el, sync } from "../lib/dom.js";
import { loader } from "../lib/loading.js";
import { parseDuration } from "../lib/time.js";
import { count, figure, printable, shortened } from "../lib/words.js";
import { chart, periodsOf, stepFor, sum } from "./chart.js";
import { iconButton, select } from "./controls.js";
import { empty, loadFailure, loading } from "./notices.js";

// Further values share one more colour.
const MOST_VALUES = 5;

// `onpick` takes a range that was dragged over. `onfilter`, if given, takes a filter on a value in the legend.
export function countsView(signal, { onpick, onfilter }) {
  const [problem, plot, legend] = [el("div"), el("div", loading()), el("div.legend")];
  let asked, shown, field, drawn, picked;

  const counts = loader({
    signal,
    load: (job) => call("job-counts", { jobId: job.jobId }),
    fail: (error) => sync(problem, loadFailure(error)),
    show({ rows }, job) {
      sync(problem);
      shown = { rows, job };
      // A running job has another answer soon.
      if (job.ended || !drawn?.isInUse) draw();
    },
  });

  function draw() {
    const { rows, job } = shown;
    const { fields, interval } = job.countBy;
    if (!fields.includes(field)) field = fields[0];
    const series = seriesOf(rows, field);
    drawn = rows.length && interval ? chart(barsOf(rows, series, field, job), pick) : null;
    drawn?.select(picked);
    const instead = rows.length
      ? []
      : [empty(job.jobStatus === "DONE" ? "No line matches" : "No match so far")];
    plot.replaceChildren(...(drawn ? [drawn.node] : instead));
    sync(legend, fields.length > 1 && splitter(fields), field && series.map(legendEntry));
  }

  function pick(range) {
    picked = range;
    onpick(range);
  }

  function splitter(fields) {
    const oninput = ({ target }) => {
      field = target.value;
      draw();
    };
    const choices = fields.map((name) => [name, printable(name)]);
    return select(choices, field, { "aria-label": "Split by", oninput });
  }

  function legendEntry({ name, value, lines }, layer) {
    const target = field === "message" ? { type: "message" } : { field };
    const keep = () => onfilter({ ...target, operation: "eq", value });
    return el(
      "span",
      { "data-layer": layer },
      `${name} `,
      el("span.muted", figure(lines)),
      onfilter && value != null && iconButton("=", `Keep lines with ${name}`, keep, { once: true }),
    );
  }

  return {
    node: el("div.counts", problem, plot, legend),
    // Takes each new state of a job that has `countBy`, as `opened` gives it.
    show(job) {
      const state = [job.jobId, job.jobStatus, job.filteredLines].join();
      if (state !== asked) counts.ask(job);
      asked = state;
    },
    // Shades a range, or none.
    select(range) {
      picked = range;
      drawn?.select(range);
    },
  };
}

// The field's commonest values, and then all the others as one.
function seriesOf(rows, field) {
  const all = [...Map.groupBy(rows, (row) => row.values[field] ?? null)]
    .map(([value, some]) => ({ value, name: nameOf(value), lines: sum(some.map((row) => row.lines)) }))
    .sort((one, other) => other.lines - one.lines);
  if (all.length <= MOST_VALUES + 1) return all;
  const rest = all.splice(MOST_VALUES);
  return [...all, { name: `${figure(rest.length)} others`, lines: sum(rest.map((each) => each.lines)) }];
}

function nameOf(value) {
  return value === null ? "(none)" : printable(shortened(value, 60)) || "(empty)";
}

function barsOf(rows, series, field, { range, countBy }) {
  const step = stepFor(range, parseDuration(countBy.interval));
  const bars = periodsOf(range, step).map((bar) => ({ ...bar, layers: series.map(() => 0) }));
  for (const { startTsMs, values, lines } of rows) {
    const bar = bars[Math.floor(startTsMs / step) - Math.floor(range.start / step)];
    const layer = series.findIndex(({ value }) => value === (values[field] ?? null));
    bar.layers[layer < 0 ? MOST_VALUES : layer] += lines;
  }
  const amount = (lines) => count(lines, "line");
  function detail({ layers }) {
    const parts = series.flatMap(({ name }, at) =>
      field && layers[at] ? `${name} ${figure(layers[at])}` : [],
    );
    return [amount(sum(layers)), ...parts].join(" · ");
  }
  return { title: "Matches over time", bars, step, amount, detail };
}
