// One expression: a function that gives the parts of the login form that a page shows.
/** @param {{ username: string | null, password: string | null }} hints */
(hints) => {
  const { select, isVisible, field, text } = __shakedown;
  const LOGIN = /\b(log|sign)[\s_-]?(in|on)\b|anmelden|connexion|iniciar|entrar|accedi|inloggen|войти|登录|ログイン/i;
  const ELSEWHERE = /\b(with|using|via|forgot|reset|up|register|create|show|hide|cancel)\b/i;
  const BUTTONS = "button, input[type=submit], input[type=button], input[type=image], [role=button]";

  /** @param {string | null} hint */
  const hinted = (hint) => [hint && field(hint)].find((own) => own instanceof HTMLInputElement && isVisible(own));
  /** @param {Element} element */
  const label = (element) => text(element) || (element.getAttribute("value") ?? element.ariaLabel ?? "");
  /** @param {HTMLInputElement} input */
  const asksForName = (input) =>
    /user|login|mail|account|identifier/i.test([input.name, input.id, input.type, input.autocomplete, input.placeholder].join());
  /**
   * An element's ancestors, nearest first, also across shadow roots.
   * @param {Node | null | undefined} node
   * @returns {Element[]}
   */
  const around = (node) => {
    const parent = node instanceof ShadowRoot ? node.host : node?.parentNode;
    return parent ? [...(parent instanceof Element ? [parent] : []), ...around(parent)] : [];
  };

  const inputs = select("input").filter((own) => own instanceof HTMLInputElement).filter((own) => isVisible(own) && !own.disabled);
  const passwords = inputs.filter((input) => input.type === "password");
  // A form with several is for signing up or for changing the password.
  const lone = passwords.filter((own) => passwords.every((other) => other === own || other.form !== own.form));
  const password = hinted(hints.password) || (lone.find((own) => own.autocomplete !== "new-password") ?? null);

  const names = inputs.filter((input) => ["text", "email", "tel"].includes(input.type) && !input.readOnly);
  const beside = (password ? around(password) : [])
    .map((box) => names.filter((name) => around(name).includes(box)))
    .find((found) => found.length > 0);
  const openers = select(`a, ${BUTTONS}`).filter((own) => isVisible(own) && LOGIN.test(label(own)) && !ELSEWHERE.test(label(own)));
  // Without a password beside it, a field for a mail address may be a newsletter's.
  const alone = names.find((own) => /user|login|identifier/i.test(own.name + own.id + own.autocomplete)) ??
    names.find((own) => asksForName(own) && LOGIN.test(location.href + document.title + text(own.form ?? own)));
  const username = hinted(hints.username) || (password ? (beside?.find(asksForName) ?? beside?.[0]) : alone);

  const button = around(password || username || null)
    .map((box) => {
      const buttons = select(BUTTONS, box).filter((own) => isVisible(own) && !ELSEWHERE.test(label(own)));
      const named = buttons.find((own) => LOGIN.test(label(own)) || /^(next|continue|submit)/i.test(label(own)));
      // In a form without a telling button, Enter does better than a guess.
      return named ?? (box instanceof HTMLFormElement ? null : undefined);
    })
    .find((found) => found !== undefined);
  return { username, password, button, opener: openers[0] };
};
