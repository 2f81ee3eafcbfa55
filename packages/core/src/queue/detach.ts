/** A flat copy of a text, which holds on to neither the pieces nor the larger string that it was made from. */
export const detach = (text: string): string => [text.slice(0, 1), text.slice(1)].join("")
