import type { Resource } from "~/api/resources";
import { useDraft } from "~/ui/Composer";
import type { DiffLine } from "./patches";
import type { ChangedFile } from "./proposals";

type Place = Omit<Resource["LineComment"], "body">;

/** A line comment that has not been sent. One with no body is still being written. */
export interface Draft extends Place {
  head: string;
  body: string | null;
}

const QUOTED = 500;

export function placeOf({ repo, path }: ChangedFile, line: DiffLine): Place {
  const quote = [...line.text.slice(0, 2 * QUOTED)].slice(0, QUOTED).join("");
  return { repo, path, quote, side: line.new ? "new" : "old", line: line.new ?? line.old ?? 0 };
}

export const keyOf = ({ repo, path, side, line }: Place) => `${repo}/${path}:${side}:${line}`;

/** A comment stays on its line for as long as that line says the same. */
export const isAt = (comment: Place, place: Place) => keyOf(comment) === keyOf(place) && comment.quote === place.quote;

export function useDrafts(sessionId: string) {
  const [all, setAll] = useDraft<Draft[]>(`review:${sessionId}`, []);
  const without = (place: Place) => all.filter((draft) => !isAt(draft, place));
  return {
    all,
    written: all.filter((draft) => draft.body),
    put: (draft: Draft) => setAll([...without(draft), draft]),
    remove: (place: Place) => setAll(without(place)),
    clear: () => setAll(all.filter((draft) => !draft.body)),
  };
}

export type Drafts = ReturnType<typeof useDrafts>;
