// The form for a job, with its estimate and a preview beside it.

import { call, submitter } from "../lib/api.js";
import { describe } from "../lib/archive.js";
import { asCurl } from "../lib/curl.js";
import { el, sync } from "../lib/dom.js";
import { draftIn, draftLink } from "../lib/draft.js";
import { loader } from "../lib/loading.js";
import { go, link, remember } from "../lib/routes.js";
import { session } from "../lib/session.js";
import { DAY } from "../lib/time.js";
import { allowanceFields } from "../widgets/allowance.js";
import { copy } from "../widgets/clipboard.js";
import { blame, button, labelled, panel, select } from "../widgets/controls.js";
import { deliveryFields } from "../widgets/delivery.js";
import { WITH_MARGINS, estimateView } from "../widgets/estimate.js";
import { filterBuilder } from "../widgets/filters.js";
import { actionFailure, loadFailure, loading } from "../widgets/notices.js";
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
  const names = archives.map(({ name }) => [name, name]);
  const archive = select(names, draft.archiveName ?? archives[0].name, { oninput: openArchive });
  const range = rangeFields(changed);
  const filters = filterBuilder(draft.filters, changed);
  const tags = tagEditor(draft.tags, changed);
  const delivery = deliveryFields(destinations, draft, changed);
  const allowance = allowanceFields(draft, changed);
  const estimate = estimateView(signal);
  const preview = previewPanel(signal, filters, (error) => complain((refusal = error)));
  const volume = volumePanel(signal, (picked) => {
    range.set(picked);
    changed();
  });
  const [problem, buttons] = [el("div"), el("div.row")];
  const submit = submitter();
  // What the API said against the request in the preview. It stands until that request changes.
  let refusal = null;
  let busy = false;

  const descriptions = loader({
    signal,
    load: describe,
    fail: volume.fail,
    show(found, name) {
      if (range.blank && found.span) {
        range.set({ start: Math.max(found.span.start, found.span.end - DAY), end: found.span.end });
        changed();
      }
      filters.suggest(found);
      volume.open(name, found);
    },
  });

  function openArchive() {
    volume.wait();
    descriptions.ask(archive.value);
    changed();
  }

  // The hydrate body, with only what the user asked for. Throws a Mistake.
  function read() {
    const { start, end } = range.read();
    const more = { filters: filters.read(), addTags: tags.read(), ...delivery.read(), ...allowance.read() };
    const given = Object.entries(more).filter(([, value]) =>
      value instanceof Object ? Object.keys(value).length : value,
    );
    return { archiveName: archive.value, startTsMs: start, endTsMs: end, ...Object.fromEntries(given) };
  }

  function changed() {
    let [body, mistake] = [null, null];
    try {
      body = read();
      remember(draftLink(body));
      volume.select({ start: body.startTsMs, end: body.endTsMs });
    } catch (error) {
      mistake = range.blank ? null : error;
    }
    estimate.follow(body);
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
    busy = true;
    drawButtons();
    try {
      await act(read());
    } catch (error) {
      const control = complain(error);
      control?.closest("details")?.setAttribute("open", "");
      control?.focus();
    }
    busy = false;
    drawButtons();
  }

  async function start(body) {
    const jobId = await submit(body);
    if (!signal.aborted) go(link("jobs", jobId));
  }

  function drawButtons() {
    const options = { once: true, disabled: busy || session.readOnly };
    const curl = (body) => copy(asCurl("hydrate", body), "Copied. It reads the token from $HYDRATION_TOKEN.");
    sync(
      buttons,
      button("Start job", () => attempt(start), { ...options, kind: "primary" }),
      button("Dry run", () => attempt((body) => start({ ...body, isDryRun: true })), {
        ...options,
        title: "Counts every match, and sends nothing",
      }),
      el(
        "div.row.end",
        button("Copy as curl", () => attempt(curl), { kind: "quiet" }),
      ),
      session.readOnly && el("p.hint", "A read-only token cannot start a job."),
    );
  }

  const limited = Boolean(draft.maxScanBytes || draft.maxLines || draft.restoreColdObjects);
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
    el("div.stack.part", labelled("Archive", archive), range.node),
    group("Filters", "a line must pass all", filters.node),
    group("Tags", "added to each line's labels", tags.node),
    el("div.part", delivery.node),
    el("details.part", { open: limited }, el("summary", "Limits and Glacier"), allowance.node),
    el("div.stack.part.actions", problem, buttons),
  );

  if (draft.range) range.set(draft.range);
  drawButtons();
  openArchive();
  const estimated = panel("Estimate", el("span.muted", WITH_MARGINS), el("div.padded", estimate.node));
  return el("div.with-form", form, el("div.stack", volume.node, estimated, preview.node));
}
