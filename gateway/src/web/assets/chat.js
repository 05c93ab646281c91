// The MCP App. It shows the HTML that the gateway put in a result's _meta, and sends a click on
// Accept or Deny back with the secret that came with it.

/**
 * @typedef {{html: string, ticket?: {proposal: string, secret: string}, news?: string}} View
 * @typedef {{isError?: boolean, content?: {text?: string}[], _meta?: {"balance/view"?: View}}} ToolResult
 * @typedef {{theme?: string}} HostContext
 * @typedef {{id?: number, method?: string, params?: unknown, result?: unknown, error?: {message: string}}} Message
 */

const view = /** @type {HTMLElement} */ (document.getElementById("view"));
const problem = /** @type {HTMLElement} */ (document.getElementById("problem"));

/** @type {Map<number | undefined, (reply: Message) => void>} */
const awaited = new Map();
let lastId = 0;
/** @type {View | undefined} */
let shown;
let deciding = false;

/** @param {Message} message */
function send(message) {
  // A sandboxed frame cannot know its host's origin.
  parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

/**
 * @param {string} method
 * @param {object} params
 * @returns {Promise<unknown>}
 */
function request(method, params) {
  return new Promise((resolve, reject) => {
    awaited.set(++lastId, ({ result, error }) =>
      error ? reject(new Error(error.message)) : resolve(result),
    );
    send({ id: lastId, method, params });
  });
}

/** @param {string} text */
function report(text) {
  problem.textContent = text;
  problem.hidden = !text;
}

/** @param {ToolResult} result */
function show(result) {
  const next = result._meta?.["balance/view"];
  if (next && next.html !== shown?.html) {
    view.innerHTML = next.html;
  }
  shown = next ?? shown;
  if (result.isError) {
    report(JSON.parse(result.content?.[0]?.text ?? "{}").message ?? "The call failed.");
  }
}

/**
 * Without an answer it only asks how the proposal stands, since it may be decided elsewhere.
 * @param {string} [answer]
 */
async function consult(answer) {
  const call = { name: "answer_card", arguments: { ...shown?.ticket, answer } };
  return /** @type {ToolResult} */ (await request("tools/call", call));
}

async function refresh() {
  const before = shown;
  const result = before?.ticket && (await consult().catch(() => undefined));
  if (result && !result.isError && !deciding && shown === before) {
    show(result);
  }
}

/** @param {string} answer */
async function decide(answer) {
  const buttons = view.querySelectorAll("button");
  /** @param {boolean} busy */
  const setBusy = (busy) => {
    deciding = busy;
    for (const button of buttons) {
      button.disabled = busy;
    }
  };
  report("");
  setBusy(true);
  try {
    show(await consult(answer));
  } catch (error) {
    report(`The answer did not get through. ${error}`);
  }
  setBusy(false);
  if (shown?.news) {
    const content = [{ type: "text", text: shown.news }];
    // A host need not take it: confirm gives the assistant the same news.
    request("ui/update-model-context", { content }).catch(() => {});
  }
}

/** @param {HostContext} [context] */
function adopt(context) {
  if (context?.theme) {
    document.documentElement.dataset.theme = context.theme;
  }
}

view.addEventListener("click", ({ target }) => {
  const { answer, link } = /** @type {HTMLElement} */ (target).dataset;
  if (answer) {
    decide(answer);
  } else if (link) {
    request("ui/open-link", { url: link }).catch(() => report(`Open ${link} in your browser.`));
  }
});

addEventListener("message", ({ source, data }) => {
  if (source !== parent || data?.jsonrpc !== "2.0") {
    return;
  }
  const { id, method, params } = /** @type {Message} */ (data);
  if (!method) {
    awaited.get(id)?.(data);
    awaited.delete(id);
  } else if (method === "ui/notifications/tool-result") {
    show(/** @type {ToolResult} */ (params));
    refresh();
  } else if (method === "ui/notifications/host-context-changed") {
    adopt(/** @type {HostContext} */ (params));
  } else if (method === "ping" || method === "ui/resource-teardown") {
    send({ id, result: {} });
  } else if (id !== undefined) {
    const error = { code: -32601, message: "Method not found" };
    send({ id, error });
  }
});

const welcome = await request("ui/initialize", {
  appInfo: { name: "balance", version: document.body.dataset.version },
  appCapabilities: { availableDisplayModes: ["inline"] },
  protocolVersion: "2026-01-26",
});
adopt(/** @type {{hostContext?: HostContext}} */ (welcome).hostContext);
send({ method: "ui/notifications/initialized" });
new ResizeObserver(() => {
  const height = Math.ceil(document.body.getBoundingClientRect().height);
  send({ method: "ui/notifications/size-changed", params: { height } });
}).observe(document.body);
