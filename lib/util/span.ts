/** Such as `45s`, `12m`, `3h05m` or `2d04h`. */
export function span(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  const two = (count: number): string => String(count).padStart(2, "0");
  if (hours >= 24) return `${Math.floor(hours / 24)}d${two(hours % 24)}h`;
  if (hours > 0) return `${hours}h${two(minutes % 60)}m`;
  return minutes > 0 ? `${minutes}m` : `${seconds}s`;
}
