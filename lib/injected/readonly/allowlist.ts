/** What a read-only script may call or assign, by the interface that defines it. All else is refused. */

function members(byInterface: Record<string, string>): Set<string> {
  return new Set(
    Object.entries(byInterface).flatMap(([owner, names]) => names.split(/\s+/).map((name) => `${owner}.${name}`)),
  );
}

const TREE_SCOPE = "getElementById elementFromPoint elementsFromPoint getAnimations getSelection";
const LIST_CHANGES = "append delete set sort";
const MATRIX = "inverse multiply rotate scale transformPoint translate toFloat32Array toFloat64Array";

export const METHODS = members({
  Window: "atob btoa getComputedStyle getSelection matchMedia",
  Node: `compareDocumentPosition contains getRootNode hasChildNodes isDefaultNamespace isSameNode lookupNamespaceURI
    lookupPrefix`,
  Document: `${TREE_SCOPE} caretPositionFromPoint caretRangeFromPoint createNodeIterator createNSResolver createRange
    createTreeWalker getElementsByClassName getElementsByName getElementsByTagName getElementsByTagNameNS hasFocus
    hasStorageAccess queryCommandEnabled queryCommandState queryCommandSupported`,
  DocumentFragment: "getElementById",
  ShadowRoot: TREE_SCOPE,
  Element: `checkVisibility computedStyleMap getAnimations getAttributeNames getAttributeNode getAttributeNodeNS
    getBoundingClientRect getClientRects getElementsByClassName getElementsByTagName getElementsByTagNameNS
    hasAttribute hasAttributeNS hasAttributes hasPointerCapture`,
  CharacterData: "substringData",
  NamedNodeMap: "getNamedItem getNamedItemNS",
  DOMTokenList: "contains supports",
  DOMStringList: "contains",
  HTMLSlotElement: "assignedElements assignedNodes",
  HTMLCanvasElement: "toDataURL",
  HTMLMediaElement: "canPlayType",
  HTMLVideoElement: "getVideoPlaybackQuality",
  TimeRanges: "end start",
  SVGGraphicsElement: "getBBox getCTM getScreenCTM",
  SVGGeometryElement: "getPointAtLength getTotalLength isPointInFill isPointInStroke",
  SVGTextContentElement: "getComputedTextLength getExtentOfChar getNumberOfChars getSubStringLength",
  SVGSVGElement: "createSVGPoint getElementById",
  SVGPoint: "matrixTransform",
  SVGMatrix: "inverse multiply",
  DOMPointReadOnly: "matrixTransform",
  DOMMatrixReadOnly: MATRIX,
  DOMRect: "fromRect",
  CSS: "escape supports",
  CSSStyleDeclaration: "getPropertyPriority getPropertyValue",
  StylePropertyMapReadOnly: "getAll",
  AnimationEffect: "getComputedTiming getTiming",
  KeyframeEffect: "getKeyframes",
  FontFaceSet: "check",
  Selection: "containsNode",
  Performance: "getEntries getEntriesByName getEntriesByType now",
  Navigation: "entries",
  NavigatorUAData: "getHighEntropyValues",
  Permissions: "query",
  StorageManager: "estimate persisted",
  ServiceWorkerContainer: "getRegistration getRegistrations",
  Storage: "key",
  Crypto: "randomUUID",
  SubtleCrypto: "digest",
  Blob: "arrayBuffer slice text",
  TextEncoder: "encode",
  TextDecoder: "decode",
  // A script has only those of these that it made itself, so it may change them.
  URL: "canParse parse",
  URLPattern: "exec test",
  URLSearchParams: `getAll ${LIST_CHANGES}`,
  FormData: `getAll ${LIST_CHANGES}`,
  TreeWalker: "firstChild lastChild nextNode nextSibling parentNode previousNode previousSibling",
  NodeIterator: "detach nextNode previousNode",
  Range: `cloneRange collapse compareBoundaryPoints comparePoint detach getBoundingClientRect getClientRects
    intersectsNode isPointInRange selectNode selectNodeContents setEnd setEndAfter setEndBefore setStart setStartAfter
    setStartBefore`,
});

/** Web IDL gives these the same meaning on every interface. */
export const COMMON_METHODS = new Set<PropertyKey>(["item", "namedItem", "toJSON", "toString", Symbol.iterator]);
/** The same, on every interface that can be iterated. */
export const ITERABLE_METHODS = new Set<PropertyKey>(["entries", "forEach", "get", "has", "keys", "values"]);

export const CONSTRUCTORS = new Set(
  `Blob DOMMatrix DOMMatrixReadOnly DOMParser DOMPoint DOMRect Range TextDecoder TextEncoder URL URLPattern
  URLSearchParams XMLSerializer XPathEvaluator`.split(/\s+/),
);

export const SETTERS = members({
  URL: "hash host hostname href password pathname port protocol search username",
  TreeWalker: "currentNode",
  DOMPoint: "x y",
});

/** What may be done to a node that the script has made or cloned, which is no part of the page. */
export const SCRATCH_METHODS = members({
  Node: "appendChild insertBefore normalize removeChild replaceChild",
  Element: `after append before prepend remove removeAttribute replaceChildren replaceWith`,
  CharacterData: "after before remove replaceWith",
  DocumentFragment: "append prepend",
});
export const SCRATCH_SETTERS = new Set<PropertyKey>(
  "className href id innerHTML innerText nodeValue textContent".split(" "),
);

/**
 * What the browser may be given as an argument, besides nodes. It would read any other object past the membrane,
 * as `new URLSearchParams(localStorage)` does.
 */
export const ARGUMENT_TYPES = new Set(
  "Blob DOMMatrix DOMMatrixReadOnly DOMPoint DOMRect File Range SVGMatrix SVGPoint".split(" "),
);
