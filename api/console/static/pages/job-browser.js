// Reading a job's lines: filters, pages and jumps, all of which are kept in the address.

import { call } from "../lib/api.js";
import { el, sync } from "../lib/dom.js";
import { filtersIn } from "../lib/draft.js";
import { loader } from "../lib/loading.js";
import { packed } from "../lib/routes.js";
import { moment, parseTime } from "../lib/time.js";
import { Mistake, blame, button, input } from "../widgets/controls.js";
import { filterBuilder } from "../widgets/filters.js";
import { lineList } from "../widgets/lines.js";
import { empty, loadFailure, loading, notice } from "../widgets/notices.js";
import { placeAsQuery, placeIn, revealTop, twoWayPager } from "../widgets/paging.js";
import { askToDownload } from "./job-download.js";

const PAGE = 100;

// `onelsewhere` is called if the job's destination turns out not to be one that the API reads.
export function lineBrowser(job, { address, signal, onelsewhere }) {
  const linked = address.query;
  const filters = filterBuilder(filtersIn(linked), () => open({}, pages.askSoon), linked.get("query") ?? "");
  const time = input({
    "aria-label": "Jump to a time",
    placeholder: "Jump to a time (UTC)",
    title: "hh:mm on the job's first day, or a whole time such as 2024-07-03 15:20",
    value: linked.get("at"),
    onchange: () => open({}),
  });
  const [problem, news, body, footer] = [el("div"), el("div"), el("div", loading()), el("div")];
  const jumps = el(
    "div.row.jumps",
    button("Start", () => jump({})),
    time,
    button("End", () => jump({ backwards: true })),
    button("Download…", download),
  );
  const node = el(
    "div.browser",
    el("div.padded.search.lines-tools", filters.node, jumps),
    problem,
    news,
    body,
    footer,
  );
  // The question whose answer is on show.
  let shown = null;

  const pages = loader({
    signal,
    node: body,
    load: ({ wanted, fromTsMs, place: { cursor, backwards } }) =>
      call("job-logs", { jobId: job.jobId, ...wanted, count: PAGE, fromTsMs, cursor, backwards }),
    fail: (error) => (error.message.includes("reads only postgres") ? onelsewhere() : complain(error)),
    show({ lines, cursor }, question) {
      const { place, fromTsMs, turned } = (shown = question);
      const turnTo = (to) => shown && open(to, (next) => pages.ask({ ...next, turned: true }));
      complain(null);
      filters.suggest({ lines });
      if (place.backwards) lines.reverse();
      body.replaceChildren(lines.length ? lineList(lines, filters.add) : nothing(job, question, cursor));
      const early = cursor && lines.length && lines.length < PAGE;
      sync(
        footer,
        early &&
          notice("info", "early", "This page stopped at the limit of time or size. More lines may follow."),
        twoWayPager("Lines", place, { rows: lines.length, cursor, hasJumped: Boolean(fromTsMs) }, turnTo),
      );
      if (turned) revealTop(node);
      follow();
    },
  });

  function complain(error) {
    const explained = error && filters.explain(error);
    blame(node, explained?.control);
    sync(problem, explained && loadFailure(explained));
    if (error) for (const part of [news, body, footer]) part.replaceChildren();
  }

  const readWanted = () => ({ filters: filters.read(), query: filters.query() });

  function readTime() {
    const typed = time.value.trim();
    const firstDay = moment(job.range.start + job.timeShiftMs).slice(0, 10);
    const ms = parseTime(typed.replace(/^\d\d?:/, (hour) => `${firstDay} ${hour.padStart(3, "0")}`));
    if (typed && !ms) throw new Mistake(time, "Write the time as 15:20 or 2024-07-03 15:20.");
    time.value = typed && moment(ms);
    return typed ? ms : undefined;
  }

  function open(place, ask = pages.ask) {
    shown = null;
    try {
      ask({ wanted: readWanted(), fromTsMs: readTime(), place, asOf: job });
    } catch (mistake) {
      pages.drop();
      complain(mistake);
    }
    address.keep({
      filters: packed(filters.typed()),
      query: filters.query(),
      at: time.value,
      ...placeAsQuery(place),
    });
  }

  function jump(place) {
    time.value = "";
    open(place);
  }

  function download() {
    try {
      askToDownload(job, readWanted());
    } catch (mistake) {
      complain(mistake);
    }
  }

  // Lines that arrive later can belong anywhere in the list. They replace it only while nobody is reading it.
  function follow() {
    if (!shown) return;
    const { asOf, place } = shown;
    const blank = !body.querySelector(".line");
    const stale =
      asOf.deliveredLines !== job.deliveredLines || (job.ended && asOf.endedAtMs !== job.endedAtMs);
    const reading =
      place.cursor ||
      body.ariaBusy === "true" ||
      body.querySelector("[open], :focus") ||
      time.matches(":focus") ||
      getSelection().containsNode(body, true) ||
      body.getBoundingClientRect().top < 0;
    const reload = stale && !reading && (blank || job.ended);
    const reloader = button("Load them again", () => open(place), { kind: "quiet" });
    sync(
      news,
      stale && !reload && notice("info", "news", "The job has moved on since these were loaded. ", reloader),
    );
    if (reload) open(place);
  }

  open(placeIn(linked));
  return {
    node,
    show(latest) {
      job = latest;
      follow();
    },
  };
}

function nothing(job, { wanted, fromTsMs, place }, cursor) {
  const onwards = place.backwards ? "Previous" : "Next";
  if (cursor)
    return empty(
      "No match so far",
      `The search stopped at its time limit. ${onwards} searches on from there.`,
    );
  if (job.purgePending) return empty("No lines are left here", "The job's lines are being purged.");
  if (place.cursor || fromTsMs) return empty(`No ${place.backwards ? "earlier" : "later"} lines`);
  if (wanted.filters.length || wanted.query)
    return empty("No line matches", "Filters are case-sensitive, and a line must pass all of them.");
  if (!job.ended) return empty("No lines yet", "They show here as they arrive.");
  if (job.deliveredLines) return empty(`${job.destination} no longer has this job's lines`);
  return empty(
    "This job delivered no lines",
    "Edit it as a new job to preview other filters or another range.",
  );
}
