import type { Direction } from "../../herdr/client.ts";
import type { Session } from "../../herdr/schemas.ts";

const MIN_COLUMNS = 40;
const MIN_ROWS = 12;
const MAX_PANES = 4;

/** A pane of ours, in a tab that we opened. */
export interface Tile {
  pane_id: string;
  tab_id: string;
  minColumns?: number;
}

export interface Split {
  pane_id: string;
  tab_id: string;
  direction: Direction;
}

/**
 * The largest of our panes that can be halved, in the first tab that has room. Without a direction, a wide
 * pane is split to the right and a tall one down.
 */
export function chooseSplit(
  layouts: Session["layouts"],
  tiles: Tile[],
  wanted: { direction?: Direction; minColumns?: number },
): Split | undefined {
  for (const tab_id of new Set(tiles.map((tile) => tile.tab_id))) {
    const { panes = [] } = layouts.find((layout) => layout.tab_id === tab_id) ?? {};
    if (panes.length >= MAX_PANES) continue;
    const bySize = panes.toSorted((a, b) => b.rect.width * b.rect.height - a.rect.width * a.rect.height);
    for (const { pane_id, rect } of bySize) {
      const tile = tiles.find((each) => each.pane_id === pane_id);
      if (!tile) continue;
      const columns = Math.max(MIN_COLUMNS, tile.minColumns ?? 0, wanted.minColumns ?? 0);
      const fits = (direction: Direction): boolean =>
        rect.width >= columns * (direction === "right" ? 2 : 1) &&
        rect.height >= MIN_ROWS * (direction === "down" ? 2 : 1);
      // A cell is about twice as tall as it is wide.
      const byShape: Direction[] = rect.width > 2 * rect.height ? ["right", "down"] : ["down", "right"];
      const direction = (wanted.direction ? [wanted.direction] : byShape).find(fits);
      if (direction) return { pane_id, tab_id, direction };
    }
  }
  return undefined;
}

/** `herd`, then `herd-2`, and never a label that one of our other tabs has. */
export function nextTabLabel(label: string, inUse: string[]): string {
  if (inUse.length === 0) return label;
  let number = inUse.length + 1;
  while (inUse.includes(`${label}-${number}`)) number += 1;
  return `${label}-${number}`;
}
