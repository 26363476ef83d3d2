// What a job's page keeps in its address. The tabs share it, so that each finds its state as it was left.

import { link, remember } from "../lib/routes.js";

// `onchange` is for the links that were made from it.
export function jobAddress(jobId, onchange) {
  let state = {};
  const to = (changes) => link("jobs", jobId, { ...state, ...changes });
  return {
    // The present address, with some changes.
    to,
    get query() {
      return new URLSearchParams(Object.entries(state).filter(([, value]) => value));
    },
    // Takes the query that the browser has come to.
    follow(query) {
      state = Object.fromEntries(query);
      remember(to({}));
    },
    keep(changes) {
      Object.assign(state, changes);
      remember(to({}));
      onchange();
    },
  };
}
