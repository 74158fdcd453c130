// Lists what a visitor can do on the page. src/browse/survey.rs reads the result.
(() => {
  "use strict";
  const { select, text, isVisible } = __shakedown;

  const MOST_ELEMENTS = 20000;
  const MOST_CONTROLS = 1500;
  const MOST_FIELDS = 60;
  /** How far above a button its fields are looked for, if no form or dialog holds both. */
  const FIELD_DISTANCE = 3;
  const BUTTONS = "button, input:is([type=submit], [type=button], [type=image]), [role=button]";
  const FIELDS = "input:not([type=submit], [type=button], [type=image], [type=reset], [type=hidden]), select, textarea, [contenteditable=true]";
  const WIDGETS = `${BUTTONS}, a[href], summary, [role=link], [role=tab], [role^=menuitem], [role=treeitem], [role=option], [role=switch]`;
  const DIALOGS = "dialog, [role=dialog], [role=alertdialog], [aria-modal=true]";
  const LANDMARKS = "nav, header, footer, aside, [role=navigation], [role=banner]";
  const STATE_CLASS = /\d|active|select|open|current|focus|hover|expand|collaps|check|odd|even|first|last|disabled/i;
  const DISMISSES = /^(cancel|close|back|reset|clear|dismiss|no|×)$/i;

  /** @type {Handle[]} */
  const handles = [];
  /** @type {object[]} */
  const controls = [];

  /** @param {string | null | undefined} words */
  const tidy = (words) => (words ?? "").replace(/\s+/g, " ").trim().slice(0, 80);

  /**
   * @param {Element} element
   * @param {string[]} kinds
   */
  function listens(element, kinds) {
    const listeners = getEventListeners(element);
    // Some frameworks have one listener on the root, and keep each element's handler in a property.
    return kinds.some((kind) => kind in listeners || `__${kind}` in element || `$$${kind}` in element);
  }

  /** @param {Element | null} element */
  const points = (element) => element !== null && getComputedStyle(element).cursor === "pointer";

  /** @param {Element} element */
  function label(element) {
    const own = element instanceof HTMLInputElement && element.matches(BUTTONS) ? element.value : text(element);
    const named = element.matches("[aria-label], [title]") ? element : element.querySelector("[aria-label], [title], [alt]");
    const names = ["aria-label", "title", "alt"].map((name) => named?.getAttribute(name));
    return tidy([own, ...names, element.textContent].find(Boolean));
  }

  /**
   * Its place without positions or state, which the items of a list share.
   * @param {Element} element
   */
  function place(element) {
    const parts = [];
    for (let at = /** @type {Element | null} */ (element); at && parts.length < 4; at = at.parentElement) {
      parts.push([at.localName, [...at.classList].find((name) => !STATE_CLASS.test(name))].filter(Boolean).join("."));
    }
    return parts.join(" ");
  }

  /** @param {Element} element */
  function describeField(element) {
    const input = /** @type {HTMLInputElement} */ (element);
    const get = (/** @type {string} */ name) => element.getAttribute(name) ?? "";
    const options = element instanceof HTMLSelectElement ? [...element.options].filter((own) => own.value && !own.disabled) : [];
    return {
      name: get("name") || get("formcontrolname") || element.id,
      kind: element instanceof HTMLInputElement ? element.type : element instanceof HTMLSelectElement ? "select" : "textarea",
      label: tidy(input.labels?.[0]?.textContent || get("aria-label") || get("placeholder")),
      value: (input.value ?? text(element)).slice(0, 500),
      required: element.matches("[required], [aria-required=true]"),
      options: options.slice(0, 20).map((option) => option.value),
      limits: Object.fromEntries(["pattern", "min", "max", "minlength", "maxlength", "accept"].map((name) => [name, get(name)])),
    };
  }

  /** @param {Element} element */
  const isUsable = (element) => !element.matches(":disabled, [readonly]") && (isVisible(element) || element.matches("[type=file]"));

  /**
   * @param {"link" | "click" | "form"} kind
   * @param {Element} element
   * @param {{ href?: string, fields?: Element[], scripted?: boolean }} more
   */
  function add(kind, element, { href = "", fields = [], scripted = true } = {}) {
    if (controls.length >= MOST_CONTROLS) return;
    const own = fields.slice(0, MOST_FIELDS);
    const isField = element.matches(FIELDS);
    handles.push({ element, fields: own });
    controls.push({
      kind,
      href,
      scripted,
      place: place(element),
      text: isField ? describeField(element).label : label(element),
      fields: own.map(describeField),
      by_enter: kind === "form" && isField,
      in_place: isVisible(element) && !element.matches("[download], [target]:not([target=_self])"),
      row: (element.closest("tr, li, article")?.textContent ?? "").slice(0, 300),
      everywhere: element.closest(LANDMARKS) !== null,
    });
  }

  /** @param {HTMLFormElement} form */
  function addForm(form) {
    const fields = select(FIELDS, form).filter(isUsable);
    const buttons = select(BUTTONS, form).filter((own) => isVisible(own) && !DISMISSES.test(label(own)));
    const submits = buttons.filter((own) => own.matches("button:not([type]), [type=submit], [type=image]"));
    const senders = submits.length > 0 ? submits : buttons.length > 0 ? buttons.slice(-1) : fields.slice(-1);
    for (const sender of senders) {
      const scripted = listens(form, ["submit"]) || listens(sender, ["click"]) || !form.matches("[action], [method]");
      add("form", sender, { fields, scripted });
      taken.add(sender);
    }
    fields.forEach((field) => taken.add(field));
  }

  /**
   * The fields that a button outside any form seems to send.
   * @param {Element} button
   */
  function fieldsNear(button) {
    if (!button.matches(BUTTONS) || DISMISSES.test(label(button)) || button.closest("form")) return [];
    const within = (/** @type {Element} */ box) => loose.filter((field) => box.contains(field));
    const dialog = button.closest(DIALOGS);
    if (dialog) return within(dialog);
    let box = button.parentElement;
    for (let distance = 1; box && distance <= FIELD_DISTANCE; box = box.parentElement, distance++) {
      const fields = within(box);
      if (fields.length === 0) continue;
      // Only the first button after the fields is theirs.
      const follows = (/** @type {Element} */ own) => fields[0].compareDocumentPosition(own) & Node.DOCUMENT_POSITION_FOLLOWING;
      const first = select(BUTTONS, box).find((own) => follows(own) && isVisible(own) && !DISMISSES.test(label(own)));
      return first === button && fields.some((field) => !field.matches("[type=checkbox], [type=radio]")) ? fields : [];
    }
    return [];
  }

  /**
   * Where a link leads, unless only a click can tell.
   * @param {Element} element
   */
  function destination(element) {
    if (!(element instanceof HTMLAnchorElement || element instanceof HTMLAreaElement)) return "";
    const href = element.getAttribute("href")?.trim() ?? "";
    const isScripted = /^(javascript:|#(?!!?\/))/i.test(href) || element.matches("[data-method], [data-turbo-method]");
    return href && !isScripted ? element.href : "";
  }

  /** @param {Element} element */
  function isClickable(element) {
    if (element.matches(":disabled, [aria-disabled=true], label, label *, option, form, [type=reset]") || !isVisible(element)) return false;
    if (element instanceof HTMLAnchorElement && document.getElementById(element.hash.slice(1))) {
      return listens(element, ["click"]) || element.matches("[role], [data-toggle], [data-bs-toggle]");
    }
    if (element.matches(WIDGETS)) return true;
    if (element.parentElement?.closest(WIDGETS)) return false;
    // An element that only wraps a control is that control.
    const inner = element.querySelector(WIDGETS);
    if (inner && label(inner) === label(element)) return false;
    if (points(element) && !points(element.parentElement)) return true;
    // A listener above other controls is there for them.
    const serves = () => inner !== null || element.querySelector(FIELDS) !== null || [...element.children].some(points);
    return listens(element, ["click", "mousedown", "pointerdown"]) && !serves();
  }

  /** @type {Set<Element>} */
  const taken = new Set();
  const loose = select(FIELDS).filter((field) => !field.closest("form") && isUsable(field));
  for (const form of select("form")) addForm(/** @type {HTMLFormElement} */ (form));
  for (const element of select("*", document.body ?? document).slice(0, MOST_ELEMENTS)) {
    if (taken.has(element) || element.matches(FIELDS)) continue;
    const href = destination(element);
    const fields = href || !isVisible(element) ? [] : fieldsNear(element);
    fields.forEach((field) => taken.add(field));
    if (href) add("link", element, { href });
    else if (fields.length > 0) add("form", element, { fields });
    else if (isClickable(element)) add("click", element);
  }
  for (const field of loose.filter((own) => !taken.has(own))) {
    if (field.matches("[type=checkbox], [type=radio]")) add("click", field);
    else add("form", field, { fields: [field] });
  }
  Object.assign(window, { __shakedownControls: handles });
  return controls;
})();
