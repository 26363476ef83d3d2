// How much a job would read.

import { call } from "../lib/api.js";
import { el, sync } from "../lib/dom.js";
import { loader } from "../lib/loading.js";
import { duration } from "../lib/time.js";
import { count, figure, size } from "../lib/words.js";
import { stats } from "./controls.js";
import { loadFailure, notice } from "./notices.js";

export const WITH_MARGINS = "a job also reads a margin on each side, for early and late lines";

export function estimateView(signal) {
  const node = el("div.stack.tight.estimate");
  let [request, asked, found] = [null, null, null];
  const estimates = loader({
    signal,
    node,
    load: (body) => call("estimate", body),
    fail: (error) => sync(node, loadFailure(error)),
    show(answer) {
      found = answer;
      sync(node, inWords(found, request));
    },
  });

  return {
    node,
    // Takes a hydrate body, or null while there is none. Only the archive and range cost a new listing.
    follow(body) {
      request = body;
      const question = body && {
        archiveName: body.archiveName,
        startTsMs: body.startTsMs,
        endTsMs: body.endTsMs,
      };
      if (JSON.stringify(question) === asked) return found && sync(node, inWords(found, request));
      [asked, found] = [JSON.stringify(question), null];
      if (question) return estimates.askSoon(question);
      estimates.drop();
      sync(node, el("p.muted", "Pick a range to see how much a job would read."));
    },
  };
}

function inWords({ objects, bytes, coldObjects, complete }, request) {
  const atLeast = complete ? "" : "at least ";
  const cold = request.restoreColdObjects
    ? "The job will restore them and wait, which takes hours."
    : "The job will replay the rest and then fail, unless it may restore them (see Limits).";
  return [
    stats({
      Length: duration(request.endTsMs - request.startTsMs),
      Objects: atLeast + figure(objects),
      "Stored bytes to read": atLeast + size(bytes),
    }),
    !complete && notice("warn", "partial", "The listing ran out of time, so the job may read much more."),
    complete && !objects && notice("warn", "none", "The archive has nothing in this range."),
    coldObjects && notice("warn", "cold", `In cold storage: ${count(coldObjects, "object")}. ${cold}`),
    bytes > (request.maxScanBytes ?? Infinity) &&
      notice("warn", "cap", `That is over the cap of ${size(request.maxScanBytes)}, so the job would fail.`),
  ];
}
