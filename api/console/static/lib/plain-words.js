// The API's messages, which name its own fields and calls, in the words of the console.

import { printable } from "./words.js";

const REWORDINGS = [
  [/^Can't \w+ job=\S+, currentStatus=(\w+)$/, "the job is $1 by now"],
  [/^Can't \w+ job=\S+, |^(Authorization|archiveName|destination|jobId): /, ""],
  [/^Archive name=(.*) doesn't exist in the list of archives$/s, "there is no archive $1"],
  [/^cursor: .*/, "this link is damaged: it may have been cut short when it was copied"],
  [/^too many slow calls at once.*/, "the service is busy"],
  [/^countBy /, "counting "],
  [/\bmaxScanBytes\b/g, "“Most bytes to read”"],
  [/\bmaxLines\b/g, "“Most lines to deliver”"],
  [/\brestoreColdObjects\b/g, "“Restore cold objects”"],
];

export function inPlainWords(message) {
  return printable(REWORDINGS.reduce((text, [api, ours]) => text.replace(api, ours), message));
}

// The same, with a full stop, for more to follow.
export function asSentence(message) {
  return `${inPlainWords(message).replace(/\.$/, "")}.`;
}
