// The dry run that counts a draft's matches. Some of its settings are not the user's, so no real job may take them.

import { session } from "./session.js";

// The counts are log content that nobody would come back to purge, and a chart should neither wait nor pay for restores.
const OWN_SETTINGS = {
  retentionDurationValue: 1,
  retentionDurationUnit: "hours",
  restoreColdObjects: false,
  settleSeconds: 0,
};
const OWN_KEYS = [...Object.keys(OWN_SETTINGS), "countBy"];

// Takes the draft's hydrate body, and gives the dry run's.
export function countingRun(body, countBy) {
  return { ...body, ...OWN_SETTINGS, countBy, isDryRun: true };
}

export function isCountingRun({ isDryRun, countBy, retention, settleSeconds }) {
  return Boolean(isDryRun && countBy) && retention === "1h" && settleSeconds === 0;
}

// Keeps, in this tab, the settings of the draft that its dry run does not have.
export function keepDraft(jobId, body) {
  session.keep(jobId, ownOf(body));
}

// Takes the dry run's hydrate body, and gives the draft's. In another tab, those settings are left unset.
export function draftOf(jobId, body) {
  return { ...body, ...ownOf(session.kept(jobId) ?? {}) };
}

const ownOf = (body) => Object.fromEntries(OWN_KEYS.map((key) => [key, body[key]]));
