// Asks for a token, and keeps it once the API has accepted it.

import { call } from "../lib/api.js";
import { el, sync } from "../lib/dom.js";
import { session } from "../lib/session.js";
import { input, labelled } from "../widgets/controls.js";
import { notice } from "../widgets/notices.js";

const WRONG = "That token is wrong, expired or revoked.";

export function signInPage() {
  const field = input({ type: "password", required: true });
  const problem = el("div", session.endedBecause && notice("warn", "ended", session.endedBecause));
  const refuse = (why) => sync(problem, notice("bad", "refused", why));

  async function onsubmit(event) {
    event.preventDefault();
    const token = field.value.trim();
    // Anything else could not be sent in a header.
    if (!/^[ -~]+$/.test(token)) return refuse(WRONG);
    let account;
    try {
      account = await call("whoami", {}, { token });
    } catch (error) {
      return refuse(error.status === 401 ? WRONG : error.message);
    }
    session.begin(token, account);
  }

  return {
    title: "Sign in",
    node: el(
      "form.panel.stack.sign-in",
      { onsubmit },
      el("h1", "Sign in"),
      el("p.muted", "Bring archived logs back."),
      labelled("Token", field),
      problem,
      el("button.primary", "Sign in"),
      el(
        "p.hint",
        [
          el("code", "hydration up"),
          " prints where its token is, and ",
          el("code", "hydration token create NAME"),
        ],
        " makes a new one. It is kept in this tab only.",
      ),
    ),
  };
}
