/** Whether a word of a command is one of these flags, alone or as `FLAG=VALUE`. */
export function isFlag(word: string | undefined, flags: string[] = []): boolean {
  return flags.some((flag) => word === flag || word?.startsWith(`${flag}=`));
}

export function hasFlag(words: string[], flags: string[] | undefined): boolean {
  return words.some((word) => isFlag(word, flags));
}
