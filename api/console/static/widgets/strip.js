// One cell for each hour of a job, coloured by its state. A state is one path, so 26,000 hours stay light.

import { el, sync } from "../lib/dom.js";
import { inPlainWords } from "../lib/plain-words.js";
import { HOUR, moment, period } from "../lib/time.js";
import { count, figure, size } from "../lib/words.js";

const STATES = ["done", "empty", "running", "restoring", "waiting", "failed"];
const HELP = "Point at an hour, or move with the arrow keys.";

export function hourStrip() {
  const svg = el("svg", { preserveAspectRatio: "none", "aria-hidden": true });
  const [legend, ends, readout] = [
    el("div.legend"),
    el("div.ends"),
    el("p.readout", { "aria-live": "polite" }),
  ];
  const marker = el("div.marker", { hidden: true });
  let [hours, job, columns, rows, pointed] = [[], null, 1, 1, null];

  // A worker holds its hour for a moment after the job has stopped.
  const stateOf = ({ state }) => (state === "running" && job.jobStatus !== "HYDRATING" ? "waiting" : state);
  const nameOf = (state) => (job.ended && state === "waiting" ? "unfinished" : state);

  function point(index) {
    pointed = index;
    const hour = hours[index];
    marker.hidden = !hour;
    readout.textContent = hour ? inWords(hour) : HELP;
    if (!hour) return;
    Object.assign(marker.style, {
      left: `${(100 * (index % columns)) / columns}%`,
      top: `${(100 * Math.floor(index / columns)) / rows}%`,
      width: `${100 / columns}%`,
      height: `${100 / rows}%`,
    });
  }

  function inWords(hour) {
    const span = { start: hour.startTsMs, end: Math.min(hour.startTsMs + HOUR, job.range.end) };
    const read = hour.objects && [
      `${count(hour.objects, "object")}, ${size(hour.bytesRead)} read`,
      `${figure(hour.filteredLines)} of ${count(hour.totalLines, "line")} matched`,
    ];
    return [period(span), nameOf(stateOf(hour)), read, inPlainWords(hour.errorMsg ?? hour.waitingFor ?? "")]
      .flat()
      .filter(Boolean)
      .join(" · ");
  }

  function onkeydown(event) {
    const moves = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowUp: -columns,
      ArrowDown: columns,
      Home: -Infinity,
      End: Infinity,
    };
    if (!(event.key in moves) || event.altKey || event.metaKey) return;
    event.preventDefault();
    point(Math.min(Math.max((pointed ?? -1) + moves[event.key], 0), hours.length - 1));
  }

  function onpointermove({ clientX, clientY }) {
    const { left, top, width, height } = svg.getBoundingClientRect();
    const cell = (share, cells) => Math.min(Math.max(Math.floor(share * cells), 0), cells - 1);
    point(cell((clientY - top) / height, rows) * columns + cell((clientX - left) / width, columns));
  }

  const label = `The job's hours. ${HELP}`;
  const events = { onkeydown, onpointermove, onpointerdown: onpointermove };
  const cells = el(
    "div.cells",
    { tabindex: 0, role: "application", "aria-label": label, ...events },
    svg,
    marker,
  );

  return {
    node: el("div.strip", legend, cells, ends, readout),
    show(newHours, newJob) {
      [hours, job] = [newHours, newJob];
      // A row is whole days, so that the same hour of each day lines up.
      columns = Math.min(hours.length, hours.length > 4000 ? 336 : hours.length > 800 ? 168 : 72);
      rows = Math.ceil(hours.length / columns);
      const [wide, high] = [1 - Math.min(columns / 400, 0.2), rows > 1 ? 0.8 : 1];
      const cell = ({ hour }) =>
        `M${(hour % columns) + (1 - wide) / 2} ${Math.floor(hour / columns)}h${wide}v${high}h-${wide}z`;
      const groups = Map.groupBy(hours, stateOf);
      const present = STATES.filter((state) => groups.has(state));
      svg.setAttribute("viewBox", `0 0 ${columns} ${rows}`);
      svg.style.height = `${rows === 1 ? 26 : Math.min(rows * 14, Math.max(160, rows * 3))}px`;
      sync(
        svg,
        present.map((state) => el("path", { "data-state": state, d: groups.get(state).map(cell).join("") })),
      );
      sync(
        legend,
        el("h3", "Hours"),
        present.map((state) =>
          el("span", { "data-state": state }, `${figure(groups.get(state).length)} ${nameOf(state)}`),
        ),
      );
      sync(ends, el("span", moment(job.range.start)), el("span", moment(job.range.end)));
      point(pointed);
    },
  };
}
