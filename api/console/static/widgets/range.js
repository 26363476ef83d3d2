// The two inputs of a time range.

import { el } from "../lib/dom.js";
import { LONGEST_RANGE, moment, parseTime } from "../lib/time.js";
import { Mistake, input, labelled } from "./controls.js";

const FORMS = "2024-07-03 15:00, a date, Unix milliseconds, an age such as 36h, or now";

export function rangeFields(onchange) {
  const [from, to] = [timeField("From", onchange), timeField("To", onchange)];

  function read() {
    const [start, end] = [from.read(), to.read()];
    if (end <= start) throw new Mistake(to.node, "To must be after From.");
    if (end - start > LONGEST_RANGE) throw new Mistake(to.node, "A job covers at most 3 years.");
    return { start, end };
  }

  return {
    node: el("div.pair", labelled("From (UTC)", from.node), labelled("To (UTC)", to.node)),
    // Takes a range, or what `typed` gave.
    set({ start, end, typed = [moment(start), moment(end)] }) {
      from.set(typed[0]);
      to.set(typed[1]);
    },
    get blank() {
      return !from.node.value && !to.node.value;
    },
    read,
    // The range, or else its two texts as `typed`.
    typed() {
      try {
        return read();
      } catch {
        return { typed: [from.node.value, to.node.value] };
      }
    },
  };
}

function timeField(name, onchange) {
  // Worked out once, as it is typed, so that "now" means the same in the preview and in the job.
  let ms = NaN;
  function set(text) {
    node.value = text;
    ms = parseTime(text);
  }
  const node = input({
    placeholder: "YYYY-MM-DD hh:mm",
    title: FORMS,
    oninput() {
      ms = parseTime(node.value);
      onchange();
    },
    onchange: () => Number.isNaN(ms) || set(moment(ms)),
  });
  return {
    node,
    set,
    read() {
      if (Number.isNaN(ms)) throw new Mistake(node, `${name} needs a time: ${FORMS}.`);
      return ms;
    },
  };
}
