// What a job may spend: set at the start, and again on a retry.

import { el } from "../lib/dom.js";
import { parseCount, parseSize } from "../lib/words.js";
import { Mistake, input, labelled } from "./controls.js";

const RESTORING =
  "In S3, the job has them restored from Glacier and waits, and AWS charges for it. " +
  "In Azure's archive tier, it only waits for those that you have begun to rehydrate.";

export function allowanceFields({ maxScanBytes, maxLines, restoreColdObjects, isIndex }, oninput) {
  const bytes = input({ value: maxScanBytes, placeholder: "no cap", oninput });
  const lines = input({ value: maxLines, placeholder: "no cap", oninput });
  const restore = el("input", { type: "checkbox", checked: restoreColdObjects, oninput });
  return {
    node: el(
      "div.stack",
      el(
        "div.pair",
        labelled("Most bytes to read", bytes),
        !isIndex && labelled("Most lines to deliver", lines),
      ),
      el("label.check", restore, "Restore cold objects"),
      el("p.hint", RESTORING),
    ),
    typed: () => ({ maxScanBytes: bytes.value, maxLines: lines.value, restoreColdObjects: restore.checked }),
    read: () => ({
      maxScanBytes: positive(bytes, parseSize, "Write the most bytes as 500MB, 2GiB or a number."),
      maxLines: positive(lines, parseCount, "Write the most lines as a whole number above 0."),
      restoreColdObjects: restore.checked,
    }),
  };
}

// Undefined if the input is blank.
export function positive(control, parse, advice) {
  if (!control.value.trim()) return undefined;
  const number = parse(control.value.trim());
  if (!(number > 0 && Number.isSafeInteger(number))) throw new Mistake(control, advice);
  return number;
}
