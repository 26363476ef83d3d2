// The labels that a job adds to each line.

import { el } from "../lib/dom.js";
import { Mistake, button, input } from "./controls.js";
import { bound, editableRows } from "./rows.js";

export function tagEditor(tags, onchange) {
  const build = (tag) => [
    input({ "aria-label": "Tag name", placeholder: "incident", ...bound(tag, "name", onchange) }),
    input({ "aria-label": "Tag value", placeholder: "INC-1234", ...bound(tag, "value", onchange) }),
  ];
  const adder = button("+ Tag", () => list.add({ name: "", value: "" }).querySelector("input").focus(), {
    kind: "quiet",
  });
  const list = editableRows({ noun: "tag", items: tags, build, refuge: () => adder, onchange });
  const filled = () => list.rows.filter(({ item }) => item.name || item.value);

  return {
    node: el("div.stack.tight", list.node, el("div.row", adder)),
    typed: () => filled().map(({ item }) => item),
    read() {
      const found = new Map();
      for (const { item, node } of filled()) {
        const control = node.querySelector("input");
        const name = item.name.trim();
        if (!name) throw new Mistake(control, "A tag needs a name.");
        if (found.has(name)) throw new Mistake(control, `The tag ${name} is given twice.`);
        found.set(name, item.value);
      }
      return Object.fromEntries(found);
    },
  };
}
