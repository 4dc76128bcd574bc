-- Project notes that agents have proposed
-- depends: 0040_skills

-- migrate: apply
create table note_proposals (
    id uuid primary key default gen_random_uuid(),
    workspace_id uuid not null,
    project_id uuid not null references projects on delete cascade,
    author_id uuid not null references actors,
    -- The member for whom it was proposed, who decides if the project has no lead.
    sponsor_id uuid references members,
    body text not null check (body ~ '\S'),
    created_at timestamptz not null default clock_timestamp()
);
create index note_proposals_by_age on note_proposals (workspace_id, created_at);
comment on constraint note_proposals_body_check on note_proposals is 'invalid: A note cannot be blank.';

create view note_proposal_resources as
select n.*, coalesce(p.lead_id, n.sponsor_id) as decider_id, json_build_object(
    'id', n.id, 'project', p.name, 'author', (select resource from actors where id = n.author_id),
    'body', n.body, 'created_at', n.created_at
) as resource
from note_proposals n
join projects p on p.id = n.project_id;

-- migrate: rollback
