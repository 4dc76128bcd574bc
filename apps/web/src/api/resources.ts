import type { components } from "./schema";

/** Any resource by its name in the OpenAPI document: `Resource["Machine"]`. */
export type Resource = components["schemas"];

export type Activity = Resource["Activity"];
export type Actor = Resource["Actor"];
export type Comment = Resource["Comment"];
export type FeedEvent = Resource["Event"];
export type Issue = Resource["Issue"];
export type Session = Resource["Session"];
export type Priority = Issue["priority"];
export type StatusCategory = Issue["category"];
