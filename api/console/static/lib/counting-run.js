// The dry run that counts a draft's matches. It has some settings of its own, and carries the draft's in a tag,
// so that a job which is made from it, in any tab, is the one that the user drafted.

import { USUAL_SETTLE_SECONDS, retentionOf } from "./draft.js";

const TAG = "console_draft";
// The counts are log content that nobody would come back to purge, and a chart should neither wait nor pay for restores.
const OWN_SETTINGS = {
  isDryRun: true,
  destination: "local",
  retentionDurationValue: 1,
  retentionDurationUnit: "hours",
  restoreColdObjects: false,
  settleSeconds: 0,
};

// Takes the draft's hydrate body, and gives the dry run's.
export function countingRun(body, countBy) {
  const drafted = JSON.stringify(settingsOf({ ...body, retention: retentionOf(body) }));
  return { ...body, ...OWN_SETTINGS, countBy, addTags: { ...body.addTags, [TAG]: drafted } };
}

// Such a dry run's other tags, and as `drafted` the settings that a real run takes. Nothing for any other job.
export function draftedIn(job) {
  if (!job.isDryRun || !job.addTags[TAG]) return {};
  const { [TAG]: text, ...addTags } = job.addTags;
  try {
    return { addTags, drafted: settingsOf(JSON.parse(text)) };
  } catch {
    // The tag is a user's own.
    return {};
  }
}

function settingsOf({ destination, retention, restoreColdObjects, countBy, settleSeconds }) {
  return {
    destination: String(destination),
    retention: String(retention ?? ""),
    restoreColdObjects: restoreColdObjects === true,
    countBy,
    settleSeconds: settleSeconds ?? USUAL_SETTLE_SECONDS,
  };
}
