/** What `elements.js` gives the scripts that run after it. */
declare const __shakedown: {
  select(selector: string, root?: ParentNode): Element[];
  text(element: Element): string;
  isVisible(element: Element): boolean;
  field(hint: string): HTMLElement | undefined;
};
