/** The form in which tags are compared. Upper case and then lower folds ß and ς as `casefold` does. */
export function foldTag(tag: string): string {
  const folded = tag.normalize("NFKC").toLowerCase().toUpperCase().toLowerCase().normalize("NFKC");
  return folded.replace(/^[ \t\r\n]+|[ \t\r\n]+$/g, "").replace(/^#+/, "");
}
