/** The path that a local `file:` URL stands for. Other text stays as it is, and so does a URL that can be read two ways. */
export const pathOfUrl = (text: string): string => {
  const [, encoded] = /^file:(?:\/\/(?:localhost)?)?(\/(?!\/)[^?#\\]*)$/i.exec(text) ?? []
  if (encoded === undefined || /%(2f|5c|00)/i.test(encoded)) return text
  try {
    const path = decodeURIComponent(encoded)
    return /\/\.\.(\/|$)/.test(path) ? text : path.replace(/^\/(?=[a-z]:\/)/i, "")
  } catch {
    return text
  }
}
