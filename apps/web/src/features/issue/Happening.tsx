import type { Resource } from "~/api/resources";

export function Happening({ happening }: { happening: Resource["TimelineEntry"] }) {
  return <li>{happening.actor.name}</li>;
}
