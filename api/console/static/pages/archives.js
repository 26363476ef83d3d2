// The archives: what each one spans and stores, and picking a range of it.

import { call } from "../lib/api.js";
import { describe, forgetDescription, noteInView, usualArchive } from "../lib/archive.js";
import { el, sync } from "../lib/dom.js";
import { draftLink } from "../lib/draft.js";
import { loader } from "../lib/loading.js";
import { go, link, remember } from "../lib/routes.js";
import { session } from "../lib/session.js";
import { duration, moment, rangeAsQuery, rangeInQuery } from "../lib/time.js";
import { printable } from "../lib/words.js";
import { blame, button, input, panel, stats } from "../widgets/controls.js";
import { WITH_MARGINS, estimateView } from "../widgets/estimate.js";
import { indexPanel } from "../widgets/indexing.js";
import { lineList } from "../widgets/lines.js";
import { empty, loadFailure, loading, notice, unreadable } from "../widgets/notices.js";
import { rangeFields } from "../widgets/range.js";
import { volumePanel } from "../widgets/volume.js";

const SEARCHED_FROM = 12;

export function archivesPage({ name, query }, signal) {
  const node = el("div", loading());
  loader({
    signal,
    load: async () => [rangeInQuery(query), await call("list-archives")],
    fail: (error) => sync(node, loadFailure(error)),
    show([range, archives]) {
      const names = archives.map((each) => each.name);
      if (!names.length) return sync(node, noArchives());
      const chosen = name || usualArchive(names);
      const view = names.includes(chosen)
        ? archiveView(chosen, range, signal)
        : empty(`There is no archive named ${chosen}`, "Pick one from the list.");
      node.replaceChildren(el("div.with-list", archiveList(names, chosen), view));
    },
  }).ask();
  return { title: name || "Archives", node };
}

export function noArchives() {
  return empty("No archives yet", [
    "Each folder directly under ",
    el("code", "storage.url"),
    " in the configuration is an archive.",
  ]);
}

function archiveList(names, chosen) {
  const links = el("div.links");
  const draw = (typed) => {
    const found = names.filter((name) => name.toLowerCase().includes(typed.toLowerCase()));
    const item = (name) =>
      el("a", { href: link("archives", name), "aria-current": name === chosen && "page" }, name);
    links.replaceChildren(...(found.length ? found.map(item) : [el("p.hint", "No name holds that.")]));
  };
  draw("");
  const search = input({
    "aria-label": "Find an archive",
    placeholder: "Find",
    oninput: () => draw(search.value),
  });
  return el(
    "nav.list",
    { "aria-label": "Archives" },
    el("h2", "Archives"),
    names.length >= SEARCHED_FROM && search,
    links,
  );
}

function archiveView(archiveName, linked, signal) {
  const [about, index, fields, sample, problem] = [el("div"), el("div"), el("div"), el("div"), el("div")];
  let described = null;
  const range = rangeFields(changed);
  const estimate = estimateView(signal);
  const volume = volumePanel(signal, (picked) => {
    range.set(picked);
    changed();
  });

  // Returns the request so far, unless the range is at fault.
  function changed() {
    let picked = null;
    let mistake = null;
    try {
      if (!range.blank) picked = range.read();
    } catch (error) {
      mistake = error;
    }
    blame(range.node, mistake?.control);
    sync(problem, mistake && el("p.hint", mistake.message));
    volume.select(picked);
    const body = { archiveName, startTsMs: picked?.start, endTsMs: picked?.end };
    estimate.follow(picked && body);
    sync(index, described?.indexed && indexPanel(described, picked, () => descriptions.ask()));
    remember(link("archives", archiveName, rangeAsQuery(range.typed())));
    return !mistake && body;
  }

  function onward() {
    const body = changed();
    if (body) go(draftLink(body));
  }

  const descriptions = loader({
    signal,
    load: () => describe(archiveName),
    fail: volume.fail,
    show(found) {
      described = found;
      changed();
      volume.open(archiveName, found);
      sync(about, summary(found));
      const chips = found.fields.map((name) => el("code.chip", printable(name)));
      sync(
        fields,
        chips.length && panel("Fields", el("span.muted", "seen in a sample"), el("div.chips.padded", chips)),
      );
      if (found.record) {
        sample.replaceChildren(
          panel("One record", el("span.muted", "as it is read"), lineList([found.record])),
        );
      }
    },
  });
  forgetDescription();
  descriptions.ask();
  noteInView(archiveName);
  if (linked) range.set(linked);
  changed();

  const next = !session.readOnly && button("New job from this range", onward, { kind: "primary" });
  return el(
    "div.stack",
    el("h1", archiveName),
    about,
    volume.node,
    panel(
      "Range and estimate",
      el("span.muted", WITH_MARGINS),
      el("div.stack.padded", el("div.row.bottom", range.node, next), problem, estimate.node),
    ),
    index,
    fields,
    sample,
  );
}

function summary({ span, layout, formats, timeFields, errors, complete }) {
  return [
    stats({
      "From (UTC)": span && moment(span.start),
      "To (UTC)": span && moment(span.end),
      Span: span && duration(span.end - span.start),
      Layout: layout,
      Format: formats.join(", "),
      "Time field": printable(timeFields.join(", ")),
    }),
    unreadable("Not all of this archive could be looked into:", errors),
    !complete &&
      notice("warn", "partial", "The API ran out of time describing this archive, so this is partial."),
  ];
}
