/** Finds what `:hover` rules reveal: menus and row actions that have no listener or role. */

interface HoverRule {
  trigger: string;
  revealed: string;
}

const rulesBySheet = new WeakMap<CSSStyleSheet, { count: number; rules: HoverRule[] }>();

export interface HoverMap {
  /** Elements that reveal something hidden when they are hovered. */
  triggers: Set<Element>;
  revealed: Set<Element>;
}

export function mapHovers(root: Document | ShadowRoot, map: HoverMap): void {
  for (const { trigger, revealed } of [...root.styleSheets, ...root.adoptedStyleSheets].flatMap(rulesOf)) {
    try {
      for (const element of root.querySelectorAll(revealed)) {
        // A heading's "¶" link is not worth the tokens.
        if (element.textContent.trim().length === 1 && element.localName === "a") continue;
        map.revealed.add(element);
        const source = element.parentElement?.closest(trigger);
        if (source && !element.checkVisibility({ visibilityProperty: true })) map.triggers.add(source);
      }
    } catch {
      // Removing ":hover" can leave an invalid selector.
    }
  }
}

function rulesOf(sheet: CSSStyleSheet): HoverRule[] {
  try {
    const count = sheet.cssRules.length;
    const known = rulesBySheet.get(sheet);
    if (known?.count === count) return known.rules;
    const rules = collect(sheet.cssRules);
    rulesBySheet.set(sheet, { count, rules });
    return rules;
  } catch {
    // A sheet from another origin cannot be read.
    return [];
  }
}

function collect(list: CSSRuleList): HoverRule[] {
  return [...list].flatMap((rule): HoverRule[] => {
    if (rule instanceof CSSImportRule) return rule.styleSheet ? rulesOf(rule.styleSheet) : [];
    if (!(rule instanceof CSSStyleRule)) return rule instanceof CSSGroupingRule ? collect(rule.cssRules) : [];
    if (!rule.selectorText.includes(":hover")) return [];
    const { display, visibility, opacity } = rule.style;
    if (!((display && display !== "none") || visibility === "visible" || Number(opacity) > 0)) return [];
    return rule.selectorText.split(/,(?![^(]*\))/).flatMap((selector) => {
      const trigger = /^(.*?):hover\S*\s/.exec(selector.trim())?.[1];
      return trigger ? [{ trigger, revealed: selector.replaceAll(":hover", "") }] : [];
    });
  });
}
