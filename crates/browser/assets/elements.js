// Runs before a page's own scripts: finding elements and acting on them.
(() => {
  "use strict";
  if ("__shakedown" in window) return;

  const TYPED = ["text", "search", "email", "password", "tel", "url", "textarea"];

  /**
   * @param {string} selector
   * @param {ParentNode} root
   * @returns {Element[]}
   */
  function select(selector, root = document) {
    const shadows = [...root.querySelectorAll("*")].flatMap((host) => host.shadowRoot ?? []);
    return [...root.querySelectorAll(selector), ...shadows.flatMap((shadow) => select(selector, shadow))];
  }

  /** @param {Element} element */
  function text(element) {
    const shown = element instanceof HTMLElement ? element.innerText : element.textContent;
    return (shown ?? "").replace(/[^\S\n]+/g, " ").trim();
  }

  /** @param {Element} element */
  function isVisible(element) {
    const { width, height } = element.getBoundingClientRect();
    return width > 0 && height > 0 && getComputedStyle(element).visibility === "visible";
  }

  /**
   * @param {string} by
   * @param {string} wanted
   * @returns {Node[]}
   */
  function find(by, wanted) {
    switch (by) {
      case "xpath": {
        const found = document.evaluate(wanted, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
        return Array.from({ length: found.snapshotLength }, (_, index) => found.snapshotItem(index) ?? []).flat();
      }
      case "id":
      case "name":
        return select(`[${by}="${CSS.escape(wanted)}"]`);
      case "linkText":
        return select("a").filter((link) => text(link) === wanted.trim() || link.textContent?.trim() === wanted.trim());
      case "partialLinkText":
        return select("a").filter((link) => text(link).includes(wanted));
      default:
        return select(wanted);
    }
  }

  /** @param {string} hint A name, an id or a CSS selector. */
  function field(hint) {
    try {
      return find("name", hint)[0] ?? find("id", hint)[0] ?? select(hint)[0];
    } catch {
      return undefined;
    }
  }

  /**
   * The point at which the mouse reaches an element, if there is one.
   * @param {Element} element
   */
  function aim(element) {
    if (window !== window.top || element.closest("select")) return null;
    element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const box = element.getClientRects()[0];
    if (!box) return null;
    const [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
    const root = element.getRootNode();
    const hit = (root instanceof ShadowRoot ? root : document).elementFromPoint(x, y);
    return element.contains(hit) ? [x, y] : null;
  }

  /**
   * @param {Element} element
   * @param {string[]} kinds
   */
  function mouse(element, kinds) {
    const how = { bubbles: true, cancelable: true, composed: true, view: window };
    for (const kind of kinds) element.dispatchEvent(new MouseEvent(kind, how));
  }

  /** @param {Element} element */
  function click(element) {
    const list = element.closest("select");
    if (list && element instanceof HTMLOptionElement) choose(list, element);
    else mouse(element, ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]);
  }

  /**
   * @param {Element} element
   * @param {string[]} kinds
   */
  function announce(element, kinds = ["input", "change"]) {
    for (const kind of kinds) element.dispatchEvent(new Event(kind, { bubbles: true, composed: true }));
  }

  /**
   * @param {HTMLSelectElement} list
   * @param {HTMLOptionElement | undefined} option
   * @param {boolean} selected
   */
  function choose(list, option, selected = true) {
    if (!option) throw new Error("the list has no such option");
    option.selected = selected;
    announce(list);
  }

  /**
   * @param {HTMLElement} element
   * @param {string} value
   */
  function fill(element, value) {
    element.focus();
    if (element instanceof HTMLSelectElement) {
      const options = [...element.options];
      choose(element, options.find((own) => own.value === value) ?? options.find((own) => own.label === value));
    } else if (element instanceof HTMLInputElement && ["checkbox", "radio"].includes(element.type)) {
      if (element.checked !== (value !== "false")) element.click();
    } else if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
      if (TYPED.includes(element.type) && element.matches(":focus")) {
        element.select();
        document.execCommand(value ? "insertText" : "delete", false, value);
        element.dispatchEvent(new KeyboardEvent("keyup", { bubbles: true, composed: true }));
        announce(element, ["change"]);
      } else {
        // React watches the element's own setter, and would take the event for an echo.
        const kind = element instanceof HTMLInputElement ? HTMLInputElement : HTMLTextAreaElement;
        Reflect.set(kind.prototype, "value", value, element);
        announce(element);
      }
    } else if (element.isContentEditable) {
      getSelection()?.selectAllChildren(element);
      document.execCommand("insertText", false, value);
    } else {
      throw new Error("the element takes no text");
    }
  }

  /**
   * @param {HTMLInputElement} element
   * @param {string} name
   * @param {string} type
   * @param {string} base64
   */
  function upload(element, name, type, base64) {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], name, { type }));
    element.files = transfer.files;
    announce(element);
  }

  /**
   * @param {Element} element
   * @param {Element | undefined} goal
   */
  function drag(element, goal) {
    if (!goal) throw new Error("there is no element to drop it on");
    const how = { bubbles: true, cancelable: true, composed: true, dataTransfer: new DataTransfer() };
    element.dispatchEvent(new DragEvent("dragstart", how));
    for (const kind of ["dragenter", "dragover", "drop"]) goal.dispatchEvent(new DragEvent(kind, how));
    element.dispatchEvent(new DragEvent("dragend", how));
  }

  /**
   * Sets off the handlers and script links that hold a marker.
   * @param {string} marker
   */
  function provoke(marker) {
    for (const element of select("*")) {
      for (const { name, value } of [...element.attributes].filter((own) => own.value.includes(marker))) {
        if (name.startsWith("on")) element.dispatchEvent(new Event(name.slice(2)));
        else if (/^\s*javascript:/i.test(value) && /(href|formaction)$/.test(name)) click(element);
      }
    }
  }

  const tools = { select, text, isVisible, find, field, aim, mouse, click, choose, fill, upload, drag, provoke };
  Object.defineProperty(window, "__shakedown", { value: tools });
})();
