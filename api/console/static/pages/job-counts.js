// A job's counts, and what can be done with a range that is picked on them.

import { el, sync } from "../lib/dom.js";
import { draftLink } from "../lib/draft.js";
import { requestOf } from "../lib/job.js";
import { session } from "../lib/session.js";
import { moment, period } from "../lib/time.js";
import { countsView } from "../widgets/counts.js";
import { empty } from "../widgets/notices.js";
import { placeAsQuery } from "../widgets/paging.js";

export function countsTab({ address, signal }) {
  const footer = el("footer.row", { hidden: true });
  const node = el("div");
  const counts = countsView(signal, { onpick });
  let job;

  function onpick(range) {
    const narrower = draftLink({ ...requestOf(job), startTsMs: range.start, endTsMs: range.end });
    const lines = address.to({
      tab: "lines",
      at: moment(range.start + job.timeShiftMs),
      ...placeAsQuery({}),
    });
    footer.hidden = false;
    sync(
      footer,
      el("span", `${period(range)} UTC`),
      el(
        "div.row.end",
        job.sends && el("a.plain", { href: lines }, "Read from here"),
        el("a.plain", { href: narrower }, "New job from this range"),
      ),
    );
  }

  return {
    node,
    show(latest) {
      job = latest;
      const instead = whyNoCounts(job);
      if (instead) return sync(node, instead);
      if (!counts.node.parentNode) node.replaceChildren(counts.node, job.countBy.interval ? footer : "");
      counts.show(job);
    },
  };
}

function whyNoCounts(job) {
  if (job.countsPurgedAtMs) return empty("These counts were deleted", "A new job can count them again.");
  return session.readOnly && empty("A read-only token cannot see counts", "They quote the logs.");
}
