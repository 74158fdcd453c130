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
  /** @type {Set<number | object>} The timers and the requests whose handlers have not run yet. */
  const due = new Set();
  /** @type {Map<string, number>} */
  const fired = new Map();
  /** @type {Set<string>} */
  const loops = new Set();
  let changed = now();
  let answered = 0;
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

  /**
   * On a busy machine a page may get to an answer long after it was delivered, or ask long before that is seen.
   * @template {object} Owner
   * @param {Owner} owner
   * @param {keyof Owner} name A method that starts a request, or reads an answer.
   * @param {(self: any, result: any) => Promise<unknown>} end
   */
  function watch(owner, name, end) {
    const apply = (/** @type {Function} */ method, /** @type {unknown} */ self, /** @type {unknown[]} */ values) => {
      const result = Reflect.apply(method, self, values);
      const ended = end(self, result);
      const done = () => due.delete(ended) && (answered = now());
      due.add(ended);
      ended.then(done, done);
      return result;
    };
    Object.assign(owner, { [name]: new Proxy(/** @type {Function} */ (owner[name]), { apply }) });
  }

  async function quiet() {
    const since = now();
    const isBusy = () => due.size > 0 || now() - Math.max(since, answered, isRestless ? 0 : changed) < CALM;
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

  watch(window, "fetch", (_, answer) => answer);
  watch(Response.prototype, "json", (_, body) => body);
  watch(Response.prototype, "text", (_, body) => body);
  watch(XMLHttpRequest.prototype, "send", (request) =>
    // One that is sent synchronously has ended already.
    new Promise((end) => (request.readyState === XMLHttpRequest.DONE ? end(0) : request.addEventListener("loadend", end))));
  new MutationObserver(() => (changed = now())).observe(document, { childList: true, subtree: true });
  Object.assign(window, { setTimeout, clearTimeout, clearInterval: clearTimeout });
  Object.defineProperty(window, "__shakedownQuiet", { value: quiet });
})();
