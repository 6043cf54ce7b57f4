import { MASK } from "../../secrets/names.ts";
import {
  isScratch,
  markScratch,
  maskedCopy,
  originalOf,
  scratchDocumentFor,
  twinOf,
  withoutSecrets,
} from "./copies.ts";
import { checkValidity, formDataOf } from "./forms.ts";
import { interfaceOf, isAttr, isInput, isNode } from "./nodes.ts";
import { Run, refuse } from "./run.ts";
import { containsSecret, isSecret, isSecretAttribute, mask } from "./secret-fields.ts";
import { checkAttribute, checkMarkup } from "./violations.ts";

/** What a script gets in place of a property or a method that would show a secret or have an effect. */

export type Native = (this: unknown, ...args: unknown[]) => unknown;
type Substitute = (self: never, args: never, native: Native) => unknown;
type Filter = (self: object, value: unknown) => unknown;

const isSecretInput = (self: object): boolean => isInput(self) && isSecret(self);
const ofAttribute: Filter = (self, value) => (isSecretAttribute(self as Node) ? mask(value) : value);
const ofField: Filter = (self, value) => (isSecret(self as Node) ? mask(value) : value);
const hiddenInField: Filter = (self, value) => (isSecretInput(self) ? null : value);

function innerMarkup(node: Node): string {
  const copy = maskedCopy(node);
  if (interfaceOf(node) !== "ShadowRoot") return Reflect.get(Element.prototype, "innerHTML", copy);
  const holder = scratchDocumentFor(node).createElement("div");
  holder.append(copy);
  return holder.innerHTML;
}

const markup =
  (serialize: (node: Node) => string): Filter =>
  (self, value) =>
    typeof value === "string" && isNode(self) && containsSecret(self) ? serialize(self) : value;

/** By property name, as each is asked for on any object. Each gets the real value and returns what to show. */
export const PROPERTY_FILTERS = new Map<PropertyKey, Filter>(
  Object.entries<Filter>({
    value(self, value) {
      if (interfaceOf(self) !== "RadioNodeList") return isInput(self) ? ofField(self, value) : ofAttribute(self, value);
      return [...(self as RadioNodeList)].some((radio) => radio.checked && isSecret(radio)) ? mask(value) : value;
    },
    defaultValue: ofField,
    content: ofField,
    validationMessage: ofField,
    valueAsNumber: hiddenInField,
    valueAsDate: hiddenInField,
    selectionStart: hiddenInField,
    selectionEnd: hiddenInField,
    nodeValue: ofAttribute,
    textContent: ofAttribute,
    innerHTML: markup(innerMarkup),
    outerHTML: markup((node) => Reflect.get(Element.prototype, "outerHTML", maskedCopy(node))),
    cookie: (self, value) =>
      typeof value === "string" && isNode(self) ? value.replace(/([^;=]*=)[^;]*|[^;]+/g, `$1${MASK}`) : value,
    // That tab may be a person's.
    opener: (self, value) => (value && (self as Window).window === self ? refuse("window.opener") : value),
    singleNodeValue: (self, value) => (interfaceOf(self) === "XPathResult" ? originalOf(value as Node) : value),
  }),
);

/** An escape or a comment could hide the attribute's name. */
const SELECTOR_TESTS_VALUE = /\[[^\]=]*(?:value|content|\\|\/\*)/i;
const LIVE_STATE = /:(?:focus|hover|active|target|host|defined|modal|popover-open|user-|autofill|indeterminate)[\w-]*/i;
/** Any step to an attribute, except to one that is plainly named and is neither `value` nor `content`. */
const XPATH_TESTS_VALUE = /attribute\s*::|@(?!(?!value|content)[a-z][\w-]*(?![\w-]|\s*[:(]))/i;

/** `[value^=a]` would spell out a password letter by letter, so such a selector is matched in a masked copy. */
const select: Substitute = (self: Node, args: unknown[], native) => {
  if (args.length === 0) return native.call(self);
  const selector = `${args[0]}`;
  const twin = SELECTOR_TESTS_VALUE.test(selector) ? twinOf(self) : self;
  if (twin === self) return native.call(self, selector);
  const state = LIVE_STATE.exec(selector)?.[0];
  if (state) refuse(`${state} in a selector that tests a value`);
  const found = native.call(twin, selector) as boolean | Node | NodeList | null;
  if (!found || found === true) return found;
  return isNode(found) ? originalOf(found) : [...found].map(originalOf);
};

const evaluate: Substitute = (self: unknown, [path, context, ...rest]: [unknown, Node], native) => {
  const expression = `${path}`;
  const testsValue = isNode(context) && (isAttr(context) || XPATH_TESTS_VALUE.test(expression));
  return native.call(self, expression, testsValue ? twinOf(context) : context, ...rest);
};

const xpathNode: Substitute = (self: XPathResult, args: unknown[], native) =>
  originalOf(native.apply(self, args) as Node | null);

const attributeValue =
  (find: (this: Element, ...args: never[]) => Attr | null): Substitute =>
  (self: Element, args: never[], native) => {
    if (!isSecret(self)) return native.apply(self, args);
    const attribute = find.apply(self, args);
    return attribute && ofAttribute(attribute, attribute.value);
  };

/** Text that is selected inside a field shows as an empty range just before that field. */
const selectedText: Substitute = (self: Selection, _args, native) => {
  const text = native.call(self);
  if (!text || !self.getRangeAt(0).collapsed) return text;
  let field = (self.anchorNode as Node).ownerDocument?.activeElement;
  while (field?.shadowRoot?.activeElement) field = field.shadowRoot.activeElement;
  return field && isSecret(field) ? MASK : text;
};

const inScratch: Substitute = (self: Document, args: unknown[], native) => native.apply(scratchDocumentFor(self), args);
const newDocument: Substitute = (self: unknown, args: unknown[], native) =>
  markScratch(native.apply(self, args) as Document);
const getHTML: Substitute = (self: Node, args: unknown[]) =>
  args.length ? refuse("getHTML() with options") : innerMarkup(self);

const timer =
  (repeats: boolean): Substitute =>
  (_self, [callback, ms, ...args]: unknown[]) =>
    typeof callback === "function"
      ? Run.current.schedule(() => callback(...args), Number(ms) || 0, repeats)
      : refuse(`${repeats ? "setInterval" : "setTimeout"}() with a string`);
const cancelTimer: Substitute = (_self, [id]: [number]) => Run.current.cancel(id);
const FRAME_MS = 16;

const log: Substitute = (self: unknown, args: unknown[], native) =>
  native.apply(
    self,
    args.map((arg) => (isNode(arg) ? `${arg}` : arg)),
  );

const each = (keys: string[], substitute: Substitute): Record<string, Substitute> =>
  Object.fromEntries(keys.map((key) => [key, substitute]));
const on = (owners: string, names: string): string[] =>
  owners.split(" ").flatMap((owner) => names.split(" ").map((name) => `${owner}.${name}`));
const VALIDATED = ["Form", "Input", "Select", "TextArea", "Button", "FieldSet", "Output", "Object"];

/** By `Interface.method`, or `new Interface`. */
export const SUBSTITUTES = new Map(
  Object.entries<Substitute>({
    ...each(on("Document DocumentFragment Element", "querySelector querySelectorAll"), select),
    ...each(on("Element", "closest matches webkitMatchesSelector"), select),
    ...each(on("Document XPathEvaluator", "evaluate"), evaluate),
    ...each(on("XPathResult", "iterateNext snapshotItem"), xpathNode),
    ...each(on("Element ShadowRoot", "getHTML"), getHTML),
    ...each(on("Document", "createDocumentFragment createElement createElementNS createTextNode"), inScratch),
    ...each(on("Window", "cancelAnimationFrame clearInterval clearTimeout"), cancelTimer),
    ...each(on("console", "debug error info log table warn"), log),
    ...each(
      VALIDATED.map((name) => `HTML${name}Element.checkValidity`),
      checkValidity,
    ),
    "Element.getAttribute": attributeValue(Element.prototype.getAttributeNode),
    "Element.getAttributeNS": attributeValue(Element.prototype.getAttributeNodeNS),
    "Element.setAttribute": (self: Element, [name, value]: unknown[], native) => {
      if (!isScratch(self)) refuse(`${Reflect.get(Element.prototype, "localName", self)}.setAttribute()`);
      const text = `${name}`;
      checkAttribute(self, text);
      native.call(self, text, value);
    },
    "DOMImplementation.createHTMLDocument": newDocument,
    "DOMParser.parseFromString": (self: DOMParser, [source, type]: [unknown, DOMParserSupportedType]) => {
      const text = `${source}`;
      checkMarkup(text);
      return markScratch(DOMParser.prototype.parseFromString.call(self, text, type));
    },
    "Node.cloneNode": (self: Node, [deep]: unknown[]) => maskedCopy(self, Boolean(deep)),
    "XMLSerializer.serializeToString": (self: unknown, [node]: [Node], native) =>
      native.call(self, withoutSecrets(node)),
    "Selection.toString": selectedText,
    // Changing the selection's own range would change the selection.
    "Selection.getRangeAt": (self: Selection, [index]: [number]) => self.getRangeAt(index).cloneRange(),
    "Storage.getItem": (self: Storage, args: unknown[], native) => mask(native.apply(self, args)),
    "Window.setTimeout": timer(false),
    "Window.setInterval": timer(true),
    "Window.requestAnimationFrame": (_self, [callback]: [FrameRequestCallback]) =>
      Run.current.schedule(() => callback(performance.now()), FRAME_MS),
    "Window.queueMicrotask": (_self, [callback]: [() => void]) => void Promise.resolve().then(() => callback()),
    "new FormData": (_self, args: Parameters<typeof formDataOf>) => formDataOf(...args),
  }),
);
