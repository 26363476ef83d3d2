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
  const wait = (words) => sync(node, el("p.muted", words));
  const estimates = loader({
    signal,
    node,
    load: (body) => call("estimate", body),
    fail(error) {
      // The preview meets the same complaint, and shows it in the form.
      if (/^(filters|query)\b/.test(error.message)) wait("The estimate shows once the filters are right.");
      else sync(node, loadFailure(error));
    },
    show(answer) {
      found = answer;
      sync(node, inWords(found, request));
    },
  });

  return {
    node,
    // Takes a hydrate body, or null while there is none. Filters cost a new listing only where an index can use them.
    follow(body, isIndexed = false) {
      request = body;
      const { archiveName, startTsMs, endTsMs, filters, query } = body ?? {};
      const question = body && { archiveName, startTsMs, endTsMs, ...(isIndexed && { filters, query }) };
      if (JSON.stringify(question) === asked) return found && sync(node, inWords(found, request));
      [asked, found] = [JSON.stringify(question), null];
      if (question) return estimates.askSoon(question);
      estimates.drop();
      wait("Pick a range to see how much a job would read.");
    },
  };
}

function inWords(
  { objects, bytes, coldObjects, skippedObjects, objectsToCheck, bytesToCheck, complete },
  request,
) {
  const atLeast = complete ? "" : "at least ";
  const cold = request.restoreColdObjects
    ? "The job will wait until they are restored, which takes hours. In Azure, begin to rehydrate them yourself first."
    : "The job will replay the rest and then fail, unless they are restored (see Limits and more).";
  const checked = `${complete ? "" : "about "}${count(objectsToCheck, "more object")}`;
  const none = objectsToCheck
    ? "No key is in this range. Only a line that was filed under another time could match."
    : "The archive has nothing in this range.";
  return [
    stats({
      Length: duration(request.endTsMs - request.startTsMs),
      Objects: atLeast + figure(objects),
      "Stored bytes to read": atLeast + size(bytes),
    }),
    (skippedObjects || objectsToCheck) &&
      el(
        "p.hint",
        skippedObjects && `The index rules out ${count(skippedObjects, "more object")}. `,
        objectsToCheck &&
          `A job checks the start of ${checked} for late lines, which fetches ${size(bytesToCheck)}.`,
      ),
    !complete && notice("warn", "partial", "The listing ran out of time, so the job may read much more."),
    complete && !objects && !skippedObjects && notice("warn", "none", none),
    coldObjects && notice("warn", "cold", `In cold storage: ${count(coldObjects, "object")}. ${cold}`),
    bytes > (request.maxScanBytes ?? Infinity) &&
      notice("warn", "cap", `That is over the cap of ${size(request.maxScanBytes)}, so the job would fail.`),
  ];
}
