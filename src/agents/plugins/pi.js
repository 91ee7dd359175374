export default function (pi) {
  pi.on("before_agent_start", async ({ prompt }, context) => {
    const { additionalContext: content, systemMessage } = await call("begins", { prompt });
    if (systemMessage) context.ui.notify(systemMessage, "warning");
    return content ? { message: { customType: "ephemeral", content, display: false } } : undefined;
  });
  pi.on("agent_settled", async () => {
    await call("waits");
  });
}
