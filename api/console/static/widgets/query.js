// The box for filters as text. The API reads it, and names the position of a mistake.

import { el, sync } from "../lib/dom.js";
import { printable } from "../lib/words.js";
import { Mistake, input } from "./controls.js";

const EXAMPLE = 'level = error and (status >= 500 or "timeout")';
// How many characters are shown on each side of a mistake.
const CONTEXT = 30;

export function queryBox(text, onchange) {
  const pointer = el("div");
  const box = input({
    "aria-label": "Query",
    placeholder: `A query, as ${EXAMPLE}`,
    // An input drops newlines, which would join two words.
    value: text.replace(/[\r\n]/g, " "),
    oninput() {
      text = box.value;
      sync(pointer);
      onchange();
    },
  });

  return {
    node: el("div.stack.tight.query", box, pointer),
    read: () => (text.trim() ? text : ""),
    // The API's complaint about the query as a Mistake, with its place marked under the box. Otherwise null.
    explain(error) {
      const [, position, problem] = error.message.match(/^query: (?:position (\d+): )?(.*)/s) ?? [];
      if (!problem) return null;
      sync(pointer, position && marked([...text], position - 1));
      return new Mistake(box, `The query${position ? `, at position ${position}` : ""}: ${problem}`);
    },
  };
}

function marked(characters, at) {
  const part = (from, to) => printable(characters.slice(Math.max(from, 0), to).join(""));
  return el(
    "code",
    at > CONTEXT && "…",
    part(at - CONTEXT, at),
    el("mark", part(at, at + 1) || " "),
    part(at + 1, at + CONTEXT),
    characters.length > at + CONTEXT && "…",
  );
}
