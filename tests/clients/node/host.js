// A chat client's side of MCP Apps, on the official bridge. `callTool` and `hear` are the test's.

import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

// The policy that the specification sets for an app that declares none.
const POLICY =
  "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; " +
  "img-src 'self' data:; media-src 'self' data:; connect-src 'none'";

globalThis.mount = async ({ html, result, theme }) => {
  const frame = document.createElement("iframe");
  frame.sandbox = "allow-scripts";
  frame.csp = POLICY;
  frame.style = "width: 100%; height: 0; border: 0";
  document.body.replaceChildren(frame);

  const capabilities = { serverTools: {}, openLinks: {}, updateModelContext: { text: {} } };
  const identity = { name: "test-host", version: "1" };
  const bridge = new AppBridge(null, identity, capabilities, { hostContext: { theme } });
  bridge.oncalltool = (call) => callTool(call.name, call.arguments);
  bridge.onupdatemodelcontext = ({ content }) => hear(content[0].text);
  bridge.onopenlink = ({ url }) => hear(url);
  bridge.onsizechange = ({ height }) => {
    frame.style.height = `${height}px`;
  };
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: {} });
    await bridge.sendToolResult(result);
  };
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = html;
};
