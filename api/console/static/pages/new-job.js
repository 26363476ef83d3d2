// The form for a job, with its estimate, its matches over time and a preview beside it.

import { call, submitter } from "../lib/api.js";
import { describe, lastDayOf, noteInView, usualArchive } from "../lib/archive.js";
import { asCurl } from "../lib/curl.js";
import { el, sync } from "../lib/dom.js";
import { USUAL_SETTLE_SECONDS, draftIn, linkTo } from "../lib/draft.js";
import { loader } from "../lib/loading.js";
import { go, link, remember } from "../lib/routes.js";
import { session } from "../lib/session.js";
import { SECOND, duration, overlap } from "../lib/time.js";
import { copy } from "../widgets/clipboard.js";
import { blame, button, labelled, panel, select } from "../widgets/controls.js";
import { deliveryFields } from "../widgets/delivery.js";
import { WITH_MARGINS, estimateView } from "../widgets/estimate.js";
import { extraFields } from "../widgets/extras.js";
import { filterBuilder } from "../widgets/filters.js";
import { matchesPanel } from "../widgets/matches.js";
import { actionFailure, loadFailure, loading, toast } from "../widgets/notices.js";
import { previewPanel } from "../widgets/preview.js";
import { rangeFields } from "../widgets/range.js";
import { tagEditor } from "../widgets/tags.js";
import { volumePanel } from "../widgets/volume.js";
import { noArchives } from "./archives.js";

export function newJobPage({ query }, signal) {
  const node = el("div", loading());
  loader({
    signal,
    load: async () => Promise.all([draftIn(query), call("list-archives"), call("list-destinations")]),
    fail: (error) => sync(node, loadFailure(error)),
    show([draft, archives, destinations]) {
      node.replaceChildren(archives.length ? editor(draft, archives, destinations, signal) : noArchives());
    },
  }).ask();
  return { title: "New job", node };
}

function editor(draft, archives, destinations, signal) {
  const names = archives.map(({ name }) => name);
  const choices = names.map((name) => [name, name]);
  const archive = select(choices, draft.archiveName ?? usualArchive(names), {
    oninput: () => openArchive(true),
  });
  const range = rangeFields(changed);
  const filters = filterBuilder(draft.filters, changed, draft.query);
  const tags = tagEditor(draft.tags, changed);
  const delivery = deliveryFields(destinations, draft, changed);
  const extras = extraFields(draft, changed);
  const estimate = estimateView(signal);
  const preview = previewPanel(signal, filters, (error) => complain((refusal = error)));
  const volume = volumePanel(signal, pick);
  const matches = matchesPanel(signal, { attempt, onpick: pick, onfilter: filters.add });
  const [recency, problem, buttons] = [el("div"), el("div"), el("div.row")];
  const submit = submitter();
  // What the API said against the request in the preview. It stands until that request changes.
  let refusal = null;
  let [busy, isIndexed] = [false, false];

  const descriptions = loader({
    signal,
    load: ({ name }) => describe(name),
    fail: volume.fail,
    show(found, { name, isSwitch }) {
      const { span, indexed } = found;
      const typed = range.typed();
      const misses = isSwitch && span && !typed.typed && !overlap(typed, span);
      if (misses) toast(`${name} has nothing in that range, so the range is now its last day`);
      if (span && (range.blank || misses)) range.set(lastDayOf(span));
      isIndexed = Boolean(indexed?.length) && !session.readOnly;
      changed();
      filters.suggest(found);
      volume.open(name, found);
    },
  });

  function openArchive(isSwitch) {
    volume.wait();
    filters.forgetSuggestions();
    noteInView(archive.value);
    descriptions.ask({ name: archive.value, isSwitch });
    changed();
  }

  function pick(picked) {
    range.set(picked);
    changed();
  }

  // The hydrate body, with only what the user asked for. Throws a Mistake.
  function read() {
    const { start, end } = range.read();
    const more = { filters: filters.read(), query: filters.query(), addTags: tags.read() };
    const given = Object.entries({ ...more, ...delivery.read(), ...extras.read() }).filter(([, value]) =>
      value instanceof Object ? Object.keys(value).length : value || value === 0,
    );
    return { archiveName: archive.value, startTsMs: start, endTsMs: end, ...Object.fromEntries(given) };
  }

  function changed() {
    const typed = { archiveName: archive.value, range: range.typed(), tags: tags.typed() };
    const filtering = { filters: filters.typed(), query: filters.query() };
    remember(linkTo({ ...typed, ...filtering, ...delivery.typed(), ...extras.typed() }));
    if (!typed.range.typed) volume.select(typed.range);
    let [body, mistake] = [null, null];
    try {
      body = read();
    } catch (error) {
      mistake = range.blank ? null : error;
    }
    sync(recency, body && recencyHint(body));
    estimate.follow(body, isIndexed);
    matches.follow(body);
    if (preview.follow(body)) refusal = null;
    complain(mistake ?? refusal);
  }

  // Returns the input at fault, if it is known.
  function complain(error) {
    const explained = error && filters.explain(error);
    blame(form, explained?.control);
    sync(problem, explained && actionFailure(explained));
    return explained?.control;
  }

  async function attempt(act) {
    if (busy) return;
    busy = true;
    drawButtons();
    try {
      await act(read());
    } catch (error) {
      const control = complain(error);
      control?.closest("details")?.setAttribute("open", "");
      control?.focus();
      if (!control) problem.scrollIntoView({ block: "nearest" });
    }
    busy = false;
    drawButtons();
  }

  async function start(body) {
    const jobId = await submit(body);
    if (!signal.aborted) go(link("jobs", jobId));
  }

  function drawButtons() {
    const options = { once: true, disabled: busy };
    const starters = [
      button("Start job", () => attempt(start), { ...options, kind: "primary" }),
      button("Dry run", () => attempt((body) => start({ ...body, isDryRun: true })), {
        ...options,
        title: "Counts every match, and sends nothing",
      }),
    ];
    sync(
      buttons,
      session.readOnly ? el("p.hint", "A read-only token cannot start a job.") : starters,
      el(
        "div.row.end",
        button("Copy as curl", () => attempt(copyAsCurl), { ...options, kind: "quiet" }),
      ),
    );
  }

  const group = (title, advice, content) =>
    el(
      "div.stack.tight.part",
      { role: "group", "aria-label": title },
      el("h3", title, el("span", advice)),
      content,
    );
  // Not a form element: Enter in a filter must not start a job.
  const form = el(
    "section.panel",
    el("header", el("h1", "New job")),
    el("div.stack.part", labelled("Archive", archive), range.node, recency),
    group("Filters", "a line must pass all", filters.node),
    group("Tags", "added to each line's labels", tags.node),
    el("div.part", delivery.node),
    extras.node,
    el("div.stack.part.actions", problem, buttons),
  );

  if (draft.range) range.set(draft.range);
  drawButtons();
  openArchive(false);
  const estimated = panel("Estimate", el("span.muted", WITH_MARGINS), el("div.padded", estimate.node));
  const panels = [volume.node, estimated, !session.readOnly && matches.node, preview.node];
  return el("div.with-form", form, el("div.stack", panels));
}

async function copyAsCurl(body) {
  try {
    // Only the API can tell whether a pattern or a query is right. For that, the shortest estimate will do.
    await call("estimate", { ...body, startTsMs: body.endTsMs - 1 });
  } catch (error) {
    if (error.status === 400) throw error;
  }
  copy(asCurl("hydrate", body), "Copied. It reads the token from $HYDRATION_TOKEN.");
}

// Nothing for a range that ended long enough ago.
function recencyHint({ endTsMs, settleSeconds = USUAL_SETTLE_SECONDS }) {
  const now = Date.now();
  const wait = Math.min(endTsMs, now) + settleSeconds * SECOND - now;
  const words = [
    endTsMs > now && "The end is in the future, so the job takes all so far. Refresh adds what comes later. ",
    wait > 0 && `It delivers what is there, and then waits up to ${duration(wait)} for late uploads.`,
  ];
  return words.some(Boolean) && el("p.hint", words);
}
