// The token, which lasts as long as the tab, and whether it is read-only.

const TOKEN = "hydration.token";
const READ_ONLY = "hydration.readOnly";

class Session extends EventTarget {
  // Why the last token was dropped, if the user did not ask for it.
  endedBecause = "";

  get token() {
    return sessionStorage.getItem(TOKEN);
  }

  get readOnly() {
    return sessionStorage.getItem(READ_ONLY) !== null;
  }

  begin(token, { readOnly }) {
    sessionStorage.setItem(TOKEN, token);
    if (readOnly) sessionStorage.setItem(READ_ONLY, "yes");
    this.dispatchEvent(new Event("token"));
  }

  end(because = "") {
    this.endedBecause = because;
    sessionStorage.removeItem(TOKEN);
    sessionStorage.removeItem(READ_ONLY);
    this.dispatchEvent(new Event("token"));
  }
}

export const session = new Session();
