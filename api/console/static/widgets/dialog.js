// Questions that need an answer before anything else.

import { el, sync } from "../lib/dom.js";
import { blame, button } from "./controls.js";
import { actionFailure } from "./notices.js";

// Closes once `act` succeeds, and shows its error otherwise. Without `act` it only shows its content.
// `act` takes a signal that fires when the dialog is closed.
export function ask({ title, content, yes, no = "Close", kind = "primary", act }) {
  const problem = el("div");
  const closing = new AbortController();
  let busy = false;

  async function agree() {
    if (busy) return;
    busy = true;
    // Leaving no longer takes anything back, so the button must not promise to.
    leaver.textContent = "Close";
    sync(problem);
    try {
      await act(closing.signal);
      dialog.close();
    } catch (error) {
      blame(dialog, error.control);
      sync(problem, actionFailure(error));
    }
    busy = false;
  }

  function onclose() {
    closing.abort();
    dialog.remove();
  }

  // The harmless button comes first, so that it has the focus and a stray Enter does no harm.
  // Enter in an input presses the other.
  const leaver = button(no, () => dialog.close(), { once: true });
  const buttons = [leaver, act && button(yes, agree, { kind, once: true, type: "submit" })];
  const dialog = el(
    "dialog",
    { "aria-label": title, onclose, onsubmit: (event) => event.preventDefault() },
    el("form.stack", el("h2", title), content, problem, el("div.row.end", buttons)),
  );
  document.body.append(dialog);
  dialog.showModal();
}
