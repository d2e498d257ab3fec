// Keeps a published page up to date, and keeps the reader's place when it does.
// It learns of a new publication from a small script beside the page, since a page on a disk may fetch nothing else.

const SECONDS_BETWEEN_CHECKS = 10;
const SECONDS_BETWEEN_RELOADS = 60; // A host may go on serving the old page for a while.

const sections = () => [...document.querySelectorAll("section[id]")];
const detailsKey = (details) => `${details.closest("section").id} ${details.className}`;

// The scroll position is measured from an element, since what lies above it may grow.
function readersPlace() {
  const candidates = [...sections(), byId("viewer")].filter(Boolean);
  const anchor = candidates.findLast((one) => one.checkVisibility() && one.getBoundingClientRect().top < innerHeight / 3);
  return {
    anchor: scrollY && anchor?.id,
    top: anchor?.getBoundingClientRect().top,
    scroll: scrollY,
    search: byId("search").value,
    open: [...document.querySelectorAll("details[open]")].map(detailsKey),
    focus: document.activeElement.id,
  };
}

function restoreReadersPlace({ anchor, top, scroll, search, open, focus }) {
  byId("search").value = search;
  byId("search").dispatchEvent(new Event("input"));
  for (const details of document.querySelectorAll("details")) details.open = open.includes(detailsKey(details));
  if (focus) byId(focus)?.focus({ preventScroll: true });
  if (anchor && byId(anchor)) scrollBy(0, byId(anchor).getBoundingClientRect().top - top);
  else scrollTo(0, scroll);
}

// `stamp` identifies this publication, and `file` names the script that gives the latest one.
function keepUpToDate({ stamp, file }, currentAddress) {
  const beforeReload = history.state;
  if (beforeReload) {
    restoreReadersPlace(beforeReload.place);
    history.replaceState(null, "");
    history.scrollRestoration = "auto";
  }

  window.sevenupPublished = (latest) => {
    const wasJustTried = latest === beforeReload?.latest && performance.now() < SECONDS_BETWEEN_RELOADS * 1000;
    if (latest === stamp || wasJustTried) return;
    clearTimeout(laterWrite);
    history.scrollRestoration = "manual";
    history.replaceState({ latest, place: readersPlace() }, "", currentAddress());
    location.reload();
  };

  setInterval(() => {
    const script = element("script");
    script.src = `${file}?${Date.now()}`;
    script.onload = script.onerror = () => script.remove();
    document.head.append(script);
  }, SECONDS_BETWEEN_CHECKS * 1000);
}
