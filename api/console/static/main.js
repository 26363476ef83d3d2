// Shows the page that the address names, or the sign-in form.

import { el } from "./lib/dom.js";
import { currentRoute } from "./lib/routes.js";
import { session } from "./lib/session.js";
import { archivesPage } from "./pages/archives.js";
import { jobPage } from "./pages/job.js";
import { jobsPage } from "./pages/jobs.js";
import { newJobPage } from "./pages/new-job.js";
import { signInPage } from "./pages/sign-in.js";
import { drawBar } from "./widgets/bar.js";
import { empty } from "./widgets/notices.js";

const main = document.querySelector("main");
let shown = null;

// A page takes the route and a signal that fires when it is left. It returns its `title` and `node`,
// and `requery` if it can follow a change of the query without being built again.
function pageFor({ section, name }) {
  if (!session.token) return signInPage;
  if (section === "archives") return archivesPage;
  if (section === "new") return newJobPage;
  if (section === "jobs") return name ? jobPage : jobsPage;
  return () => ({
    title: "Not found",
    node: empty("There is no such page", el("a", { href: "#/archives" }, "Go to the archives")),
  });
}

function show() {
  const route = currentRoute();
  const build = pageFor(route);
  drawBar();
  if (shown?.requery && shown.build === build && shown.name === route.name) {
    shown.requery(route.query);
    return;
  }
  shown?.leaving.abort();
  document.querySelector("dialog")?.close();
  const leaving = new AbortController();
  shown = { ...build(route, leaving.signal), build, leaving, name: route.name };
  document.title = `${shown.title} · hydration`;
  main.replaceChildren(shown.node);
  (main.querySelector("form input") ?? main).focus({ preventScroll: true });
  scrollTo(0, 0);
}

addEventListener("hashchange", show);
session.addEventListener("token", show);
show();
