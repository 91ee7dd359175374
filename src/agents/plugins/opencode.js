const MEANINGS = {
  "session.idle": "waits",
  "permission.asked": "waits",
  "question.asked": "waits",
  "permission.replied": "works",
  "question.replied": "works",
  "question.rejected": "works",
};

async function server({ client }) {
  async function isSubagent(id) {
    const session = await client.session.get({ path: { id } }).catch(() => null);
    return Boolean(session?.data?.parentID);
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (await isSubagent(sessionID)) return;
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const answer = await call("begins", { prompt: typed.map((part) => part.text).join("\n") });
      if (answer.additionalContext) {
        // Parts are sorted by their ids.
        const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}0`;
        const text = answer.additionalContext;
        parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text });
      }
      if (answer.systemMessage) {
        const body = { message: answer.systemMessage, variant: "warning", duration: 30000 };
        client.tui.showToast({ body }).catch(() => {});
      }
    },
    // It is set for opencode's own installs, and the agent's commands are not to have it.
    "shell.env": async (_, { env }) => {
      if (process.env[NO_RETRIES] === "00") env[NO_RETRIES] = undefined;
    },
    event: async ({ event }) => {
      if (event.type === "session.idle" && (await isSubagent(event.properties.sessionID))) return;
      if (MEANINGS[event.type]) await call(MEANINGS[event.type]);
    },
  };
}

export default { id: "ephemeral", server };
