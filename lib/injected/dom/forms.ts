/**
 * A form's fields shadow its properties, even in an isolated world (DOM clobbering): a field named "nodeType" or
 * "matches" breaks that member of the form. Such a form is treated as if only its children were there.
 */

const FORM = HTMLFormElement.prototype;
const ELEMENT = Element.prototype;
const { getPrototypeOf } = Object;
/** Common names for a field, which we never read from a form. */
const HARMLESS = /^(?:id|role|slot|part|prefix|remove|before|after|append|attributes|tagName|nodeName|scroll|animate)$/;

const cache = new WeakMap<Node, { fields: number; shadowed: boolean }>();

export function isShadowedForm(node: Node): node is HTMLFormElement & { shadowed: true } {
  if (getPrototypeOf(node) !== FORM) return false;
  const fields = ofForm(node, "length");
  const known = cache.get(node);
  if (known?.fields === fields) return known.shadowed;
  const names = [...ofForm(node, "elements")].flatMap((field) => [field.id, field.getAttribute("name") ?? ""]);
  const shadowed = names.some((name) => name in ELEMENT && !HARMLESS.test(name));
  cache.set(node, { fields, shadowed });
  return shadowed;
}

/** Reads a form's real property, even if a field shadows it. */
export function ofForm<Key extends keyof HTMLFormElement & string>(form: Node, key: Key): HTMLFormElement[Key] {
  return Reflect.get(FORM, key, form);
}
