// Why an ended job matched nothing, where its filters name a field that its records lack.

import { call } from "../lib/api.js";
import { el, sync } from "../lib/dom.js";
import { loader } from "../lib/loading.js";
import { session } from "../lib/session.js";
import { missingFieldNotices } from "../widgets/missing-fields.js";

export function explanationView(signal) {
  const node = el("div.stack.tight");
  let isAsked = false;
  const explanation = loader({
    signal,
    load: (jobId) => call("explain-job", { jobId }),
    // How the job stands does not depend on the answer.
    fail: () => sync(node),
    show: (answer) => sync(node, missingFieldNotices(answer)),
  });
  return {
    node,
    show({ jobId, ended, archiveFilters, filteredLines }) {
      const isWanted = ended && archiveFilters.length > 0 && !filteredLines && !session.readOnly;
      if (isWanted === isAsked) return;
      isAsked = isWanted;
      if (isWanted) return explanation.ask(jobId);
      explanation.drop();
      sync(node);
    },
  };
}
