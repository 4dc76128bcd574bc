import { Command as CommandIcon, Keyboard, Languages, LogOut, Monitor, Moon, Sun } from "lucide-react";
import { useLocation } from "wouter";
import { signOut } from "~/api/viewer";
import { activeCommands, type Command, useCommands } from "~/app/commands";
import type { Feature } from "~/app/features";
import { type Language, language, languages, setLanguage, t } from "~/app/i18n";
import { navigation } from "~/app/Sidebar";
import { setTheme } from "~/app/theme";
import { useIssueChoices } from "~/features/search/results";
import { Dialog, showDialog } from "~/ui/Dialog";
import { Keys } from "~/ui/keys";
import { Scroller } from "~/ui/Page";
import { commandChoices, showPicker } from "~/ui/Picker";

function Shortcuts({ commands, close }: { commands: Command[]; close: () => void }) {
  return (
    <Dialog wide title={t("Keyboard shortcuts")} onClose={close}>
      <Scroller className="outline-none">
        <div className="gap-10 md:columns-2">
          {[...Map.groupBy(commands, (command) => command.group)].map(([group, members]) => (
            <section key={group} className="mb-4">
              <h3 className="break-after-avoid pb-1 text-xs font-medium text-muted">{group}</h3>
              {members.map(({ label, keys: [keys = ""] = [] }) => (
                <p key={label} className="relative flex h-7 break-inside-avoid items-center justify-between gap-4">
                  {label}
                  <span className="sr-only">{keys}</span>
                  <Keys keys={keys} />
                </p>
              ))}
            </section>
          ))}
        </div>
      </Scroller>
    </Dialog>
  );
}

function GlobalCommands() {
  const [, navigate] = useLocation();
  const group = t("General");

  function openPalette() {
    const commands = commandChoices(activeCommands());
    showPicker({
      label: t("Type a command or search"),
      useChoices: function usePaletteChoices(query) {
        return [...commands, ...useIssueChoices(query, (issue) => navigate(`/issues/${issue.key}`))];
      },
    });
  }

  function openShortcuts() {
    const commands = activeCommands().filter((command) => command.keys);
    showDialog((close) => <Shortcuts commands={commands} close={close} />);
  }

  useCommands([
    ...navigation().map(({ path, label, icon: Icon, keys }) => ({
      label: t("Go to {{place}}", { place: label() }),
      group: t("Navigation"),
      icon: <Icon />,
      keys: keys ? [keys] : undefined,
      run: () => navigate(path),
    })),
    { group, label: t("Command palette"), icon: <CommandIcon />, keys: ["mod+k"], hidden: true, run: openPalette },
    { group, label: t("Keyboard shortcuts"), icon: <Keyboard />, keys: ["?"], run: openShortcuts },
    { group, label: t("Use the light theme"), icon: <Sun />, run: () => setTheme("light") },
    { group, label: t("Use the dark theme"), icon: <Moon />, run: () => setTheme("dark") },
    { group, label: t("Use the system's theme"), icon: <Monitor />, run: () => setTheme("system") },
    ...(Object.keys(languages) as Language[])
      .filter((other) => other !== language)
      .map((other) => ({
        group,
        label: t("Language: {{name}}", { name: languages[other] }),
        icon: <Languages />,
        run: () => setLanguage(other),
      })),
    { group, label: t("Sign out"), icon: <LogOut />, run: signOut },
  ]);
  return null;
}

export default { residents: [GlobalCommands] } satisfies Feature;
