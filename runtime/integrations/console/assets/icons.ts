import { html } from "hono/html";

export const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="6" fill="#0f766e"/>
<path d="M7 17v-3a5 5 0 0 1 5-5h5m-3-3 3 3-3 3" fill="none" stroke="#fff" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"/></svg>`;

const PATHS = {
  inbox: "M3 11l2-7h10l2 7v5H3zM3 11h4l1 2h4l1-2h4",
  doubts: "M10 2.5a7.5 7.5 0 1 0 .01 0zM8 8a2 2 0 1 1 3 1.7c-.7.4-1 .8-1 1.5M10 14h.01",
  calls: "M3 5h8M6 10h9M10 15h7",
  overview: "M4 16v-5M8 16V4M12 16V8M16 16v-3",
  tools: "M3.5 3.5h5v5h-5zM11.5 3.5h5v5h-5zM3.5 11.5h5v5h-5zM14 11v6M11 14h6",
  connections: "M7 3v4M13 3v4M5 7h10v2a5 5 0 0 1-10 0zM10 14v3",
};

export const icon = (name: keyof typeof PATHS) =>
  html`<svg class="icon" viewBox="0 0 20 20" aria-hidden="true"><path d="${PATHS[name]}"/></svg>`;
