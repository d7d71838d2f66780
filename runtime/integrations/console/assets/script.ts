import { POLL_HEADER } from "../visit.js";

/** Local times, the time left, and news without a reload. Every page works without it. */
export const SCRIPT = `
const POLL_MS = 3000;
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const formats = {
  full: new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit", second: "2-digit" }),
  clock: new Intl.DateTimeFormat(undefined, { hour: "numeric", minute: "2-digit" }),
  day: new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" }),
};

function localize(root) {
  for (const time of all("time[data-shows]", root)) {
    time.title = time.dateTime;
    time.textContent = formats[time.dataset.shows].format(new Date(time.dateTime));
  }
}

function showSelection() {
  for (const label of all("[data-count]")) label.textContent = all("[name=id]:checked:enabled").length + " selected";
}

const isStale = (card, next) => card.dataset.version !== next.dataset.version || card.classList.contains("gone");

// A card never moves, or a click that was meant for one could land on another. One that is gone is only greyed out.
function merge(cards, fresh) {
  for (const card of all(":scope > [id]", cards)) {
    const next = fresh.getElementById(card.id);
    if (!next && !card.classList.contains("gone")) {
      card.classList.add("gone");
      card.querySelector(".state").textContent = cards.dataset.cards;
      for (const control of all("button, input", card)) control.disabled = true;
    } else if (next && isStale(card, next) && !card.querySelector("details[open]")) {
      card.replaceWith(next);
    } else if (next) card.querySelector(".state").replaceWith(next.querySelector(".state"));
  }
  cards.append(...all("[data-cards] > [id]", fresh).filter(({ id }) => !document.getElementById(id)));
}

async function poll(cards, status) {
  const response = await fetch(location.href, { headers: { "${POLL_HEADER}": "1" } }).catch(() => undefined);
  const text = response?.ok ? await response.text().catch(() => "") : "";
  const fault = response?.status === 401 ? "Your sign-in has ended. Reload to sign in again." : "Reach does not answer, so this page may be out of date.";
  if (status.textContent !== (text ? "" : fault)) status.textContent = text ? "" : fault;
  if (text) {
    const fresh = new DOMParser().parseFromString(text, "text/html");
    document.title = fresh.title;
    localize(fresh);
    merge(cards, fresh);
    for (const part of all("[data-live]")) {
      const next = fresh.getElementById(part.id);
      if (next && next.innerHTML !== part.innerHTML && !part.contains(document.activeElement)) part.replaceChildren(...next.childNodes);
    }
    showSelection();
  }
  if (response?.status !== 401) setTimeout(poll, document.hidden ? POLL_MS * 5 : POLL_MS, cards, status);
}

localize(document);
document.addEventListener("change", showSelection);
document.querySelector("[data-select-all]")?.addEventListener("click", () => {
  for (const box of all("[type=checkbox][name=id]:enabled")) box.checked = true;
  showSelection();
});
document.getElementById("waiting")?.setAttribute("aria-live", "polite");
const cards = document.querySelector("[data-cards]");
if (cards) {
  const status = Object.assign(document.createElement("p"), { className: "note bad", role: "status" });
  cards.before(status);
  setTimeout(poll, POLL_MS, cards, status);
}
`;
