/// <reference path="../../browser/assets/globals.d.ts" />

/** From the console's API, which DevTools lends to an expression. */
declare function getEventListeners(target: EventTarget): Record<string, unknown[]>;

/** The elements of a control, kept in the page for acting on it. */
interface Handle {
  element: Element;
  fields: Element[];
}
