// A job's hydrated lines, or where to find them.

import { call } from "../lib/api.js";
import { el, sync } from "../lib/dom.js";
import { filtersIn } from "../lib/draft.js";
import { loader } from "../lib/loading.js";
import { link, packed, remember } from "../lib/routes.js";
import { session } from "../lib/session.js";
import { period, toTheSecond } from "../lib/time.js";
import { copy } from "../widgets/clipboard.js";
import { blame, button } from "../widgets/controls.js";
import { filterBuilder } from "../widgets/filters.js";
import { lineList } from "../widgets/lines.js";
import { empty, loadFailure, loading, needsFullToken, notice } from "../widgets/notices.js";
import { FIRST_PAGE, cursorPager, revealTop } from "../widgets/paging.js";

const PAGE = 100;

export function linesTab({ query, destination, signal }) {
  const node = el("div");
  let browser = null;

  function show(job) {
    const instead = whyNoLines(job, destination);
    if (instead) return sync(node, instead);
    try {
      browser ??= lineBrowser(job, filtersIn(query), signal);
    } catch (error) {
      return sync(node, loadFailure(error));
    }
    if (!browser.node.parentNode) node.replaceChildren(browser.node);
    browser.show(job);
  }

  return { node, show };
}

function whyNoLines(job, destination) {
  if (job.isDryRun)
    return empty("A dry run keeps no lines", "It only counts. Once it is done, it can be run for real.");
  if (job.purgedAtMs) {
    return empty(
      "These lines were purged",
      `They were deleted at ${toTheSecond(job.purgedAtMs)}. A new job can bring them back.`,
    );
  }
  if (destination?.type !== "postgres") return elsewhere(job, destination?.type);
  return session.readOnly && needsFullToken();
}

function elsewhere({ jobId, destination, range, timeShiftMs }, type) {
  const places = {
    opensearch: ["Search the index", `hydration-${jobId}`],
    loki: [
      "Old lines show only once Loki has flushed them, in about 30 minutes. Query",
      `{hydration_job_id="${jobId}"}`,
    ],
    files: ["Under the destination's url, open the folder", `${jobId}/`],
  };
  const [advice, text] = places[type] ?? ["Search for the label", `hydration_job_id=${jobId}`];
  const times = period({ start: range.start + timeShiftMs, end: range.end + timeShiftMs });
  return empty(
    `This job's lines go to ${destination}`,
    [`${advice} `, el("code.chip", text), " ", button("Copy", () => copy(text), { kind: "quiet" }), el("br")],
    `Their times are in ${times} UTC.`,
  );
}

function lineBrowser(job, linked, signal) {
  const filters = filterBuilder(linked, () => search(pages.askSoon));
  const [problem, news, body, footer] = [el("div"), el("div"), el("div", loading()), el("div")];
  const node = el("div.browser", el("div.padded.search", filters.node), problem, news, body, footer);
  // What is on show: the job as it was when the lines were asked for, and their place.
  let shown = null;

  const pages = loader({
    signal,
    node: body,
    load: ({ place, wanted }) =>
      call("job-logs", { jobId: job.jobId, filters: wanted, count: PAGE, cursor: place.cursor }),
    fail: complain,
    show({ lines, cursor }, question) {
      const { place, wanted, asOf, turned } = question;
      const turnTo = (to) => shown && pages.ask({ ...question, place: to, turned: true });
      shown = { asOf, place };
      complain(null);
      filters.suggest({ lines });
      body.replaceChildren(lines.length ? lineList(lines, filters.add) : nothing(job, wanted, cursor));
      const early = cursor && lines.length && lines.length < PAGE;
      sync(
        footer,
        early &&
          notice("info", "early", "This page stopped at the limit of time or size. Next goes on from here."),
        (lines.length || cursor || place.before) && cursorPager("Lines", place, lines.length, cursor, turnTo),
      );
      if (turned) revealTop(node);
      follow();
    },
  });

  function complain(error) {
    const explained = error && filters.explain(error);
    blame(filters.node, explained?.control);
    sync(problem, explained && loadFailure(explained));
    if (error) for (const part of [news, body, footer]) part.replaceChildren();
  }

  function search(ask = pages.ask) {
    shown = null;
    try {
      const wanted = filters.read();
      remember(link("jobs", job.jobId, { filters: packed(wanted) }));
      ask({ wanted, place: FIRST_PAGE, asOf: job });
    } catch (mistake) {
      pages.drop();
      complain(mistake);
    }
  }

  // Lines that arrive later can belong anywhere in the list. They replace it only while nobody is reading it.
  function follow() {
    if (!shown) return;
    const blank = !body.querySelector(".line");
    const stale =
      shown.asOf.deliveredLines !== job.deliveredLines || (blank && shown.asOf.ended !== job.ended);
    const reading =
      shown.place.before ||
      body.ariaBusy === "true" ||
      body.querySelector("[open], :focus") ||
      getSelection().containsNode(body, true) ||
      body.getBoundingClientRect().top < 0;
    const reload = stale && !reading && (blank || job.ended);
    const refresher = button("Refresh", () => search(), { kind: "quiet" });
    sync(
      news,
      stale &&
        !reload &&
        notice("info", "news", "More lines have arrived since these were loaded. ", refresher),
    );
    if (reload) search();
  }

  search();
  return {
    node,
    show(latest) {
      job = latest;
      follow();
    },
  };
}

function nothing(job, filters, cursor) {
  if (cursor)
    return empty("No match so far", "The search stopped at its time limit. Next searches on from there.");
  if (filters.length)
    return empty("No line matches", "Filters are case-sensitive, and a line must pass all of them.");
  if (!job.ended) return empty("No lines yet", "They show here as they arrive.");
  return empty(
    "This job delivered no lines",
    "Edit it as a new job to preview other filters or another range.",
  );
}
