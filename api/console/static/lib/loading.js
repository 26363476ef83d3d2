// When to ask the API: after the user stops typing, again after a passing failure, and now and then.

const TYPING_MS = 350;
const AFTER_CRASH_MS = 10_000;
// The API takes few slow calls at once, and goes on with one that the browser has dropped.
const MOST_IN_FLIGHT = 2;

// Keeps one view in step with the latest of a series of questions, and drops the answers to earlier ones.
// `node` is marked busy while what it shows is out of date.
export function loader({ signal, node, load, show, fail }) {
  let latest, due, timer;
  let inFlight = 0;
  const busy = (state) => node?.setAttribute("aria-busy", state);

  function schedule(question, delay) {
    clearTimeout(timer);
    due = null;
    timer = setTimeout(async () => {
      await visible();
      if (question !== latest) return;
      due = question;
      send();
    }, delay);
  }

  async function send() {
    if (!due || inFlight >= MOST_IN_FLIGHT || signal.aborted) return;
    const question = due;
    due = null;
    inFlight += 1;
    const [{ status, value, reason }] = await Promise.allSettled([load(question.about)]);
    inFlight -= 1;
    send();
    if (question !== latest || signal.aborted) return;
    busy(false);
    if (status === "fulfilled") return show(value, question.about);
    fail(reason);
    if (reason.passing) schedule(question, reason.retrySeconds * 1000);
  }

  function ask(about, delay = 0) {
    busy(true);
    schedule((latest = { about }), delay);
  }

  return {
    ask,
    askSoon: (about) => ask(about, TYPING_MS),
    drop() {
      latest = due = null;
      busy(false);
    },
  };
}

// Loads at once, and then again after the milliseconds that `show` returns, if any. Returns a function that loads now.
export function poll({ signal, load, show, fail }) {
  let timer;
  const { ask } = loader({
    signal,
    load,
    fail(error) {
      fail(error);
      if (error.status === 500) timer = setTimeout(now, AFTER_CRASH_MS);
    },
    show(answer) {
      const delay = show(answer);
      if (delay) timer = setTimeout(now, delay);
    },
  });
  function now() {
    clearTimeout(timer);
    ask();
  }
  now();
  return now;
}

async function visible() {
  while (document.hidden) {
    await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
  }
}
