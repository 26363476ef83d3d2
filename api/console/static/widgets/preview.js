// The earliest lines that a job would replay.

import { call } from "../lib/api.js";
import { el, sync } from "../lib/dom.js";
import { loader } from "../lib/loading.js";
import { session } from "../lib/session.js";
import { count } from "../lib/words.js";
import { panel } from "./controls.js";
import { lineList } from "./lines.js";
import { missingFieldNotices } from "./missing-fields.js";
import { empty, loadFailure, loading, needsFullToken, notice, unreadable } from "./notices.js";
import { undatedNotices } from "./undated.js";

const LIMIT = 20;

// `filters` is the builder that the preview feeds, and `onrefused` takes the API's complaint about the request.
export function previewPanel(signal, filters, onrefused) {
  const [caption, notes, body] = [el("span.muted"), el("div"), el("div", loading())];
  let asked = null;

  function replace(content, text = "", ...notices) {
    caption.textContent = text;
    sync(notes, notices);
    body.replaceChildren(...(content ? [content] : []));
  }

  const previews = loader({
    signal,
    node: body,
    load: (question) => call("preview", question),
    fail(error) {
      if (error.status !== 400) return replace(null, "", loadFailure(error));
      replace(waiting());
      onrefused(error);
    },
    show(found, { addTags }) {
      const { lines, complete, stoppedBy, errors } = found;
      filters.suggest({ lines: lines.map((line) => withoutTags(line, addTags)) });
      const early = ["time", "bytes"].includes(stoppedBy);
      replace(
        lines.length ? lineList(lines, filters.add, Object.keys(addTags)) : nothing(complete),
        lines.length ? `${whichLines(found)}, times in UTC` : "",
        early &&
          notice("info", "early", "The preview read only part of the range. A dry run counts every match."),
        ...missingFieldNotices(found),
        ...undatedNotices(found),
        unreadable(`At least ${count(errors.length, "object")} cannot be read:`, errors),
      );
    },
  });

  return {
    node: panel("Preview", caption, notes, body),
    // Takes a hydrate body, or null while there is none. Returns whether that is a new question.
    follow(request) {
      const { archiveName, startTsMs, endTsMs, filters, query, addTags = {} } = request ?? {};
      const question = request && { archiveName, startTsMs, endTsMs, filters, query, addTags, limit: LIMIT };
      if (JSON.stringify(question) === asked) return false;
      asked = JSON.stringify(question);
      if (question && !session.readOnly) {
        previews.askSoon(question);
      } else {
        previews.drop();
        replace(session.readOnly ? needsFullToken() : waiting());
      }
      return true;
    },
  };
}

function whichLines({ lines: { length }, complete, earliest }) {
  const matches = `${length} ${length === 1 ? "match" : "matches"}`;
  if (complete) return length === 1 ? "the only match" : `all ${matches}`;
  return earliest ? `the earliest ${matches}` : `a sample of ${matches}, which may not be the earliest`;
}

function withoutTags(line, tags) {
  return {
    ...line,
    labels: Object.fromEntries(Object.entries(line.labels).filter(([name]) => !Object.hasOwn(tags, name))),
  };
}

function waiting() {
  return empty("No preview yet", "Real matches show here once the form is complete and right.");
}

function nothing(complete) {
  if (!complete)
    return empty("No match in the part that was read", "There may be some in the rest of the range.");
  return empty(
    "No line matches",
    "The whole range was read. Filters are case-sensitive, and a line must pass all of them.",
  );
}
