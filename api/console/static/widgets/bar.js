// The bar at the top of every page.

import { el, sync } from "../lib/dom.js";
import { currentRoute, link, remember } from "../lib/routes.js";
import { session } from "../lib/session.js";
import { button } from "./controls.js";

const SECTIONS = { archives: "Archives", new: "New job", jobs: "Jobs" };
const THEME = "hydration.theme";
const NEXT_THEME = { auto: "light", light: "dark", dark: "auto" };

export function drawBar() {
  const { section } = currentRoute();
  const theme = localStorage.getItem(THEME) ?? "auto";
  document.documentElement.dataset.theme = theme;
  const offered = Object.entries(SECTIONS).filter(([name]) => !(session.readOnly && name === "new"));
  const tabs = offered.map(([name, title]) =>
    el("a", { href: link(name), "aria-current": name === section && "page" }, title),
  );
  sync(
    document.querySelector("#bar"),
    el("span.brand", el("img", { src: "static/icon.svg", alt: "" }), "hydration"),
    session.token && el("nav.tabs", { "aria-label": "Sections" }, tabs),
    el(
      "div.row.end",
      session.readOnly && el("span.badge", { "data-tone": "warn" }, "read-only token"),
      button(`Theme: ${theme}`, () => setTheme(NEXT_THEME[theme]), { kind: "quiet", key: "theme" }),
      session.token && button("Sign out", signOut, { kind: "quiet" }),
    ),
  );
}

// The address can hold a draft or filters, which are not for whoever signs in next.
function signOut() {
  remember(link(""));
  session.end();
}

function setTheme(theme) {
  localStorage.setItem(THEME, theme);
  drawBar();
}
