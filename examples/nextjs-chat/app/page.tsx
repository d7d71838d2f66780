"use client";

import { useChat } from "@ai-sdk/react";
import { getToolName, isToolUIPart, lastAssistantMessageIsCompleteWithApprovalResponses, type UIMessage } from "ai";

type Answer = (answer: { id: string; approved: boolean }) => void;

function Part({ part, answer }: { part: UIMessage["parts"][number]; answer: Answer }) {
  if (part.type === "text") return <p>{part.text}</p>;
  if (!isToolUIPart(part)) return null;
  const call = <code>{`${getToolName(part)} ${JSON.stringify(part.input)}`}</code>;
  if (part.state !== "approval-requested") return <p>{call}</p>;
  const { id, requestReason } = part.approval;
  return (
    <fieldset>
      <legend>{requestReason}</legend>
      <p>{call}</p>
      <button type="button" onClick={() => answer({ id, approved: true })}>
        Approve
      </button>{" "}
      <button type="button" onClick={() => answer({ id, approved: false })}>
        Decline
      </button>
    </fieldset>
  );
}

export default function Chat() {
  const { messages, sendMessage, addToolApprovalResponse, status, error } = useChat({
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
  });
  const isAsking = messages.at(-1)?.parts.some((part) => isToolUIPart(part) && part.state === "approval-requested");
  const isBusy = status === "submitted" || status === "streaming";
  return (
    <main>
      <h1>To-do chat</h1>
      {messages.map(({ id, role, parts }) => (
        <section key={id}>
          <b>{role === "user" ? "You" : "Assistant"}</b>
          {parts.map((part, index) => (
            <Part key={index} part={part} answer={addToolApprovalResponse} />
          ))}
        </section>
      ))}
      {error && <p role="alert">{error.message}</p>}
      <form action={(form) => void sendMessage({ text: String(form.get("text")) })}>
        <input name="text" aria-label="Message" placeholder="add milk" required />{" "}
        <button type="submit" disabled={isAsking || isBusy}>
          Send
        </button>
      </form>
    </main>
  );
}
