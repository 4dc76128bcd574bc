import {
  Box,
  Calendar,
  CircleDot,
  CircleUserRound,
  Copy,
  CornerLeftUp,
  FolderGit2,
  GitBranch,
  Link,
  SignalHigh,
  Sparkles,
  Tag,
  Trash2,
  UserRoundCheck,
} from "lucide-react";
import { api, workspaceSlug } from "~/api/client";
import { viewer } from "~/api/viewer";
import type { Command } from "~/app/commands";
import { t } from "~/app/i18n";
import { copy } from "~/ui/Copy";
import { deletion, showConfirmation } from "~/ui/dialogs";
import type { Anchor } from "~/ui/Menu";
import { showPicker } from "~/ui/Picker";
import { choosersFor, type Property, subjectOf } from "./choosers";
import { issues } from "./replica";

function subjectName(keys: string[]) {
  const [first = ""] = keys;
  return keys.length > 1 ? t("{{count}} issues", { count: keys.length }) : `${first} ${issues.get(first)?.title ?? ""}`;
}

export function pickProperty(keys: string[], property: Property, anchor?: Anchor) {
  if (keys.length) showPicker(choosersFor(subjectOf(keys))[property], { subject: subjectName(keys), anchor });
}

function deleteIssues(keys: string[]) {
  const body = t("Its comments and sessions go with it. This cannot be undone.");
  const run = () => Promise.all(keys.map((key) => api.delete("/issues/{key}", { key })));
  if (keys.length) showConfirmation(deletion(subjectName(keys), body, run));
}

/** What can be done to issues: the open one, the selected ones, or the one under the cursor. */
export function issueCommands(targets: () => string[], anchor?: Anchor): Command[] {
  const group = t("Issue");
  const pick = (property: Property) => () => pickProperty(targets(), property, anchor);
  const copyEach = (text: (key: string) => string) => () => targets().length && copy(targets().map(text).join("\n"));
  return [
    { group, label: t("Change status"), icon: <CircleDot />, keys: ["s"], run: pick("status") },
    { group, label: t("Set priority"), icon: <SignalHigh />, keys: ["p"], run: pick("priority") },
    { group, label: t("Assign or delegate"), icon: <CircleUserRound />, keys: ["a"], run: pick("assign") },
    { group, label: t("Delegate to an agent"), icon: <Sparkles />, keys: ["d"], run: pick("delegate") },
    {
      group,
      label: t("Assign to me"),
      icon: <UserRoundCheck />,
      keys: ["i"],
      run: () => subjectOf(targets()).edit(() => ({ assignee: viewer.member })),
    },
    { group, label: t("Change labels"), icon: <Tag />, keys: ["l"], run: pick("labels") },
    { group, label: t("Move to project"), icon: <Box />, keys: ["shift+p"], run: pick("project") },
    { group, label: t("Set due date"), icon: <Calendar />, keys: ["shift+d"], run: pick("due") },
    { group, label: t("Choose repositories"), icon: <FolderGit2 />, run: pick("repos") },
    { group, label: t("Set base branch"), icon: <GitBranch />, run: pick("base") },
    { group, label: t("Set parent issue"), icon: <CornerLeftUp />, run: pick("parent") },
    { group, label: t("Copy key"), icon: <Copy />, keys: ["mod+."], run: copyEach((key) => key) },
    {
      group,
      label: t("Copy link"),
      icon: <Link />,
      keys: ["mod+<"],
      run: copyEach((key) => `${location.origin}/${workspaceSlug()}/issues/${key}`),
    },
    { group, label: t("Delete"), icon: <Trash2 />, run: () => deleteIssues(targets()) },
  ];
}
