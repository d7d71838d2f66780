/** Says that a person is needed. It has no arguments, since it goes where people who may not see them can read it. */
export interface Notice {
  event: "approval" | "write_in_doubt";
  /** The `approval_id`, or the write's `call_id`. A notice may arrive twice. */
  id: string;
  /** The item's page in the console. */
  url: string;
  /** One sentence with the link, which is what a chat's incoming webhook shows. */
  text: string;
  tool: string;
  tenant_id?: string;
  user_id?: string;
  /** These two only for an approval. */
  kind?: "confirm" | "dual";
  expires_at?: string;
  /** When this was sent. */
  time: string;
}

export const CONSOLE_PORT = 8788;
export const CONSOLE_PATH = "/console";

/** The tool's name in the record that somebody was shown secrets. No tool can have it, because of its colon. */
export const REVEAL = "reach:reveal";
