// Addresses: #/section/name?query. All of it stays in the browser.

// The address of the page on show. The browser's own changes a moment before the page does.
let shown = location.hash;
addEventListener("hashchange", () => (shown = location.hash));

export function currentRoute() {
  const [, path, search] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  const [section, name = ""] = path.split("/");
  return { section: section || "archives", name: decoded(name), query: new URLSearchParams(search) };
}

export function link(section, name = "", query = {}) {
  const search = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return `#/${section}${name && `/${encodeURIComponent(name)}`}${search && `?${search.replaceAll("%3A", ":")}`}`;
}

export function go(address) {
  location.hash = address;
}

// Keeps a page's state in its address, for links and for Back, without adding to the history.
export function remember(address) {
  if (location.hash !== shown) return;
  history.replaceState(null, "", address);
  shown = location.hash;
}

export function packed(list) {
  return list.length ? JSON.stringify(list) : "";
}

// The list of objects that `packed` wrote, each as `tidy` gives it.
// It throws on a link that was cut short, since going on without a filter would replay too much.
export function unpacked(text, tidy) {
  try {
    return JSON.parse(text || "[]").map(tidy);
  } catch {
    throw damagedLink();
  }
}

export function damagedLink() {
  return new Error("This link is damaged: it may have been cut short when it was copied.");
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
