/**
 * A form's fields shadow its properties, in every world: with a field named "nodeType" or "matches", nothing can be
 * asked of the form itself. Such a form is treated as if only its content were there.
 */

const FORM = HTMLFormElement.prototype;
const ELEMENT = Element.prototype;
const { getPrototypeOf } = Object;
/** Common names for a field, which we never read from a form. */
const HARMLESS = /^(?:id|role|slot|part|prefix|remove|before|after|append|attributes|tagName|nodeName|scroll|animate)$/;

const verdicts = new WeakMap<Node, { fields: number; shadowed: boolean }>();

export function isShadowedForm(node: Node): node is HTMLFormElement & { shadowed: true } {
  if (getPrototypeOf(node) !== FORM) return false;
  const fields = ofForm(node, "length");
  const known = verdicts.get(node);
  if (known?.fields === fields) return known.shadowed;
  const names = [...ofForm(node, "elements")].flatMap((field) => [field.id, field.getAttribute("name") ?? ""]);
  const shadowed = names.some((name) => name in ELEMENT && !HARMLESS.test(name));
  verdicts.set(node, { fields, shadowed });
  return shadowed;
}

/** A form's own property, whatever its fields are called. */
export function ofForm<Key extends keyof HTMLFormElement & string>(form: Node, key: Key): HTMLFormElement[Key] {
  return Reflect.get(FORM, key, form);
}
