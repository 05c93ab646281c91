// Passkeys, which only a script can ask a browser for, and the link that `balance open` follows.

/** @param {string} id */
const formWith = (id) => /** @type {HTMLFormElement | null} */ (document.getElementById(id));

/** @param {string} path @param {object} body @returns {Promise<any>} */
async function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) });
  const answer = await response.json().catch(() => null);
  if (!answer) throw new Error("That did not work. Load the page again.");
  if (!response.ok) throw new Error(`${answer.message} ${answer.hint}`);
  return answer;
}

/** @param {string} id @param {(options: any) => Promise<any>} ask */
function ceremony(id, ask) {
  const form = formWith(id);
  form?.addEventListener("submit", async (event) => {
    event.preventDefault();
    const problem = /** @type {HTMLElement} */ (form.querySelector("[role=alert]"));
    problem.hidden = true;
    try {
      if (!window.PublicKeyCredential?.parseCreationOptionsFromJSON) {
        throw new Error("This browser is too old for passkeys. Use a link instead.");
      }
      const { ticket, options } = await post(`${form.action}/options`, {});
      const credential = await ask(options);
      const name = new FormData(form).get("name") ?? "";
      location.assign((await post(form.action, { ticket, credential, name })).next);
    } catch (error) {
      const { name, message } = /** @type {Error} */ (error);
      /** @type {Record<string, string>} */
      const known = {
        NotAllowedError: "No passkey was used. Try again.",
        InvalidStateError: "This device already has a passkey for you.",
      };
      problem.textContent = known[name] ?? message;
      problem.hidden = false;
    }
  });
}

ceremony("use-passkey", (options) =>
  navigator.credentials.get({
    publicKey: PublicKeyCredential.parseRequestOptionsFromJSON(options),
  }),
);

ceremony("add-passkey", (options) => {
  // Signing in asks for no address, so the device has to be able to find the passkey alone.
  Object.assign(options.authenticatorSelection, {
    residentKey: "required",
    requireResidentKey: true,
  });
  return navigator.credentials.create({
    publicKey: PublicKeyCredential.parseCreationOptionsFromJSON(options),
  });
});

// Only on this machine: elsewhere a stranger's link could sign someone in unasked.
if (location.hash === "#open" && location.hostname === "127.0.0.1") {
  history.replaceState(null, "", location.pathname);
  formWith("use-link")?.submit();
}
