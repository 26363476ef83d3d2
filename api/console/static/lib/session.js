// The token, which lasts as long as the tab, and what `whoami` said of it.

const TOKEN = "hydration.token";
const ACCOUNT = "hydration.account";
const KEPT = "hydration.kept.";

const account = () => JSON.parse(sessionStorage.getItem(ACCOUNT)) ?? {};

class Session extends EventTarget {
  // Why the last token was dropped, if the user did not ask for it.
  endedBecause = "";

  get token() {
    return sessionStorage.getItem(TOKEN);
  }

  get readOnly() {
    return account().readOnly ?? false;
  }

  maySendTo(destination) {
    return !this.readOnly && (account().destinations?.includes(destination) ?? true);
  }

  mayChange(job) {
    return job.sends ? this.maySendTo(job.destination) : !this.readOnly;
  }

  // For as long as the token lasts.
  keep(name, value) {
    sessionStorage.setItem(KEPT + name, JSON.stringify(value));
  }

  kept(name) {
    return JSON.parse(sessionStorage.getItem(KEPT + name));
  }

  begin(token, whoami) {
    sessionStorage.setItem(TOKEN, token);
    sessionStorage.setItem(ACCOUNT, JSON.stringify(whoami));
    this.dispatchEvent(new Event("token"));
  }

  end(because = "") {
    this.endedBecause = because;
    sessionStorage.clear();
    this.dispatchEvent(new Event("token"));
  }
}

export const session = new Session();
