// Runs before a page's own scripts, and tells when they have come to rest.
(() => {
  "use strict";
  if ("__shakedownQuiet" in window) return;

  /** A longer timer hides a notice or polls; a shorter one debounces or animates, and is waited for. */
  const LONGEST_TIMER = 600;
  /** A timer that fires so often before the page rests is a loop, and is not waited for again. */
  const LOOP = 4;
  const CALM = 40;
  const PATIENCE = 1500;

  const start = window.setTimeout.bind(window);
  const stop = window.clearTimeout.bind(window);
  const now = performance.now.bind(performance);
  /** @type {Set<number>} */
  const due = new Set();
  /** @type {Map<string, number>} */
  const fired = new Map();
  /** @type {Set<string>} */
  const loops = new Set();
  let changed = now();
  let isRestless = false;

  /**
   * @param {TimerHandler} handler
   * @param {number} [delay]
   * @param {unknown[]} values
   */
  function setTimeout(handler, delay = 0, ...values) {
    if (typeof handler !== "function" || delay > LONGEST_TIMER) return start(handler, delay, ...values);
    const key = `${delay} ${String(handler).slice(0, 200)}`;
    const id = start(() => {
      due.delete(id);
      fired.set(key, (fired.get(key) ?? 0) + 1);
      if (fired.get(key) === LOOP) loops.add(key);
      handler.apply(window, values);
    }, delay);
    if (!loops.has(key)) due.add(id);
    return id;
  }

  /** @param {number} id */
  function clearTimeout(id) {
    due.delete(id);
    stop(id);
  }

  async function quiet() {
    const since = now();
    const isBusy = () => due.size > 0 || now() - Math.max(since, isRestless ? 0 : changed) < CALM;
    do {
      await new Promise((resume) => start(resume, CALM / 2));
    } while (isBusy() && now() - since < PATIENCE);
    if (isBusy()) {
      isRestless ||= now() - changed < CALM;
      due.clear();
    } else {
      fired.clear();
    }
  }

  new MutationObserver(() => (changed = now())).observe(document, { childList: true, subtree: true });
  Object.assign(window, { setTimeout, clearTimeout, clearInterval: clearTimeout });
  Object.defineProperty(window, "__shakedownQuiet", { value: quiet });
})();
