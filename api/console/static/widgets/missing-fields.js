// Why nothing matched, where a filter names a field that the records lack.

import { count, printable } from "../lib/words.js";
import { notice } from "./notices.js";

// Takes a preview, or the answer to explain-job.
export function missingFieldNotices({ missingFields, sampledRecords }) {
  return missingFields.map(({ field, nearest }) =>
    notice(
      "warn",
      `missing ${field}`,
      `The field ${printable(field)} is in none of a sample of ${count(sampledRecords, "record")}.`,
      nearest.length && ` The nearest names that are: ${printable(nearest.join(", "))}.`,
    ),
  );
}
