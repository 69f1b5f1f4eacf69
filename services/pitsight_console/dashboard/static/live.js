// Keeps a page fresh and sends its forms. The server writes all HTML; this swaps the parts marked data-live.

const PATIENCE_MS = 8000;
const main = document.querySelector("main");
const stale = document.querySelector("#stale");
const lastSent = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));
let freshAt = new Date();
let isPressing = false;

const parsed = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

// A part in which the operator is at work stays as it is.
function isInUse(part) {
  const selection = getSelection();
  const isChoosing = document.activeElement.matches("select, input") && part.contains(document.activeElement);
  const isReading = !selection.isCollapsed && part.contains(selection.anchorNode);
  return isPressing || isChoosing || isReading || part.querySelector("form[aria-busy]");
}

// Says whether every part is now current.
function swap(page) {
  let isWhole = true;
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const part = document.getElementById(fresh.id);
    if (!part || lastSent.get(part.id) === fresh.innerHTML) continue;
    if (isInUse(part)) {
      isWhole = false;
      continue;
    }
    lastSent.set(part.id, fresh.innerHTML);
    const places = [...part.querySelectorAll(".scroll")].map((box) => [box.scrollLeft, box.scrollTop]);
    const focused = part.contains(document.activeElement) && document.activeElement.getAttribute("href");
    part.replaceChildren(...fresh.childNodes);
    part.querySelectorAll(".scroll").forEach((box, index) => box.scrollTo(...(places[index] ?? [0, 0])));
    if (focused) part.querySelector(`a[href="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  }
  document.dispatchEvent(new Event("swapped"));
  return isWhole;
}

// Old figures must never pass for live ones.
function warn(cause) {
  stale.hidden = !cause;
  stale.textContent = `Not live since ${freshAt.toLocaleTimeString()}. ${cause}`;
  main.classList.toggle("stale", Boolean(cause));
}

async function refresh() {
  try {
    const response = await fetch(main.dataset.url ?? location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (response.status === 401 || (response.ok && "reload" in main.dataset)) return location.reload();
    const page = await parsed(response);
    if ("reload" in main.dataset) return;
    if (!response.ok) return warn(page.querySelector("#failure")?.textContent ?? "The dashboard failed.");
    Object.assign(main.dataset, page.querySelector("main").dataset);
    if (swap(page)) freshAt = new Date();
    warn(new Date() - freshAt > PATIENCE_MS ? "A part is held while you work in it." : "");
  } catch {
    warn("The dashboard does not answer.");
  }
}

async function keepFresh() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 1000 * main.dataset.every));
    if (document.hidden) warn("The page was in the background.");
    else await refresh();
  }
}

function complain(sentence) {
  document.querySelector("#complaint")?.remove();
  if (!sentence) return;
  const complaint = Object.assign(document.createElement("p"), { id: "complaint", role: "alert", textContent: sentence });
  complaint.onclick = () => complaint.remove();
  document.body.append(complaint);
}

async function send(form) {
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  const button = form.querySelector("button");
  const title = button.textContent;
  const body = new FormData(form);
  [form.ariaBusy, button.textContent] = ["true", form.dataset.busy || title];
  complain("");
  // An earlier file's answer must not stand beside this one's failure.
  document.getElementById(form.dataset.clears)?.replaceChildren();
  lastSent.delete(form.dataset.clears);
  const response = await fetch(form.getAttribute("action"), { method: "post", body }).catch(() => null);
  [form.ariaBusy, button.textContent] = [null, title];
  if (!response) complain("The dashboard did not answer, or the file is over 256 MiB.");
  else if (!response.ok) complain(await response.text());
  else if (response.redirected) location.assign(response.url);
  else if ("reload" in form.dataset) location.reload();
  else if (response.status === 204) await refresh();
  else swap(await parsed(response));
}

addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  event.preventDefault();
  send(event.target);
});
addEventListener("pointerdown", (event) => (isPressing = Boolean(event.target.closest("a, button"))));
for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => (isPressing = false));

const file = document.querySelector("input[type=file]");
if (file) {
  file.onchange = () => file.form.requestSubmit();
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    file.files = event.dataTransfer.files;
    file.form.requestSubmit();
  });
}

// `pitsight up` prints a link with the token after the #, which no request carries.
const token = new URLSearchParams(location.hash.slice(1)).get("token");
if (token) {
  history.replaceState(null, "", location.pathname);
  const form = document.querySelector("#sign-in");
  if (form) {
    form.token.value = token;
    form.requestSubmit();
  }
}

for (const part of document.querySelectorAll("[data-load]")) {
  fetch(part.dataset.load)
    .then(async (response) => (response.ok ? swap(await parsed(response)) : Promise.reject()))
    .catch(() => (part.textContent = "This could not be loaded; reload the page."));
}
for (const row of document.querySelectorAll(".scroll .chosen")) row.closest(".scroll").scrollTop = row.offsetTop - 120;
if (main.dataset.every) keepFresh();
