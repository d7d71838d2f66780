import {
  convertToModelMessages,
  createUIMessageStreamResponse,
  isStepCount,
  streamText,
  toUIMessageStream,
  type UIMessage,
} from "ai";
import { aiSdkSettings } from "reach-gen/ai-sdk";
import { reach } from "../../../lib/reach";
import { scriptedModel } from "../../../lib/scripted-model";

export async function POST(request: Request) {
  const { id, messages }: { id: string; messages: UIMessage[] } = await request.json();
  // A real app takes the user from its own sign-in, and never from the request's body.
  const context = { user_id: "demo", session_id: id };
  const result = streamText({
    model: scriptedModel,
    messages: await convertToModelMessages(messages),
    stopWhen: isStepCount(5),
    ...aiSdkSettings(reach, context),
  });
  return createUIMessageStreamResponse({ stream: toUIMessageStream({ stream: result.stream }) });
}
