import { useQuery } from "@tanstack/react-query";
import { Box, Pencil, Plus, Trash2 } from "lucide-react";
import { useMemo } from "react";
import { Link, useLocation, useParams } from "wouter";
import { useProjects } from "~/api/directory";
import { refresh } from "~/api/queries";
import type { Resource } from "~/api/resources";
import type { Feature } from "~/app/features";
import { t } from "~/app/i18n";
import { NotFound } from "~/app/Shell";
import { IssuesScreen } from "~/features/board/IssuesScreen";
import { ActorName } from "~/ui/Avatar";
import { Button } from "~/ui/Button";
import { showConfirmation, showForm } from "~/ui/dialogs";
import { Menu } from "~/ui/Menu";
import { Crumb, EmptyState, Loaded, Page } from "~/ui/Page";
import { Table } from "~/ui/Table";
import { projectDeletion, projectForm } from "./form";

type Project = Resource["Project"];

const edit = (project?: Project) => showForm(projectForm(project), () => refresh("projects"));

function ProjectMenu({ project }: { project: Project }) {
  const [, navigate] = useLocation();
  const remove = () => showConfirmation(projectDeletion(project), () => navigate("/projects"));
  return (
    <Menu
      items={[
        { label: t("Edit project"), icon: <Pencil />, run: () => edit(project) },
        { label: t("Delete"), icon: <Trash2 />, danger: true, run: remove },
      ]}
    />
  );
}

function Projects() {
  const add = (
    <Button onClick={() => edit()}>
      <Plus />
      {t("New project")}
    </Button>
  );
  return (
    <Page title={t("Projects")} layout="wide" actions={add}>
      <Loaded query={useQuery(useProjects.options)}>
        {(projects) => (
          <Table
            label={t("Projects")}
            rows={projects}
            rowKey={(project) => project.id}
            empty={
              <EmptyState
                icon={Box}
                title={t("No projects yet")}
                body={t("A project groups issues, and gives agents its notes and repositories.")}
              >
                {add}
              </EmptyState>
            }
            columns={[
              {
                header: t("Name"),
                cell: ({ id, name }) => (
                  <Link href={`/projects/${id}`} className="flex items-center gap-2 font-medium hover:underline">
                    <Box className="text-muted" />
                    {name}
                  </Link>
                ),
              },
              {
                header: t("Notes"),
                className: "max-md:hidden",
                cell: ({ notes }) => <span className="line-clamp-1 wrap-anywhere text-muted">{notes}</span>,
              },
              { header: t("Lead"), cell: ({ lead }) => lead && <ActorName actor={lead} /> },
              {
                header: t("Repositories"),
                className: "text-muted max-md:hidden",
                cell: ({ repos }) => repos.join(", "),
              },
              { cell: (project) => <ProjectMenu project={project} /> },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}

function ProjectIssues() {
  const { id } = useParams<{ id: string }>();
  const scope = useMemo(() => ({ project: [id] }), [id]);
  const lead = <Crumb href="/projects" label={t("Projects")} />;
  return (
    <Loaded query={useQuery(useProjects.options)}>
      {(projects) => {
        const project = projects.find((each) => each.id === id);
        return project ? (
          <IssuesScreen
            key={id}
            title={project.name}
            scope={scope}
            lead={lead}
            actions={<ProjectMenu project={project} />}
          />
        ) : (
          <NotFound />
        );
      }}
    </Loaded>
  );
}

export default {
  routes: [
    { path: "/projects", component: Projects },
    { path: "/projects/:id", component: ProjectIssues },
  ],
  navigation: [
    { path: "/projects", label: () => t("Projects"), icon: Box, section: "workspace", order: 60, keys: "g p" },
  ],
} satisfies Feature;
