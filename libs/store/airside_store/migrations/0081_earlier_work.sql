-- Finding the work that a new delegate starts from
-- depends: 0080_repo_settings

-- migrate: apply
-- While the issue has no delegate, the one that it had last. The next one starts from its work.
alter table issues add column former_delegate_id uuid;
update issues i set former_delegate_id = assigned.agent_id
from (select distinct on (s.issue_id) s.issue_id, s.agent_id
      from sessions s join prompts p on p.session_id = s.id and p.kind in ('assignment', 'autopilot')
      where s.part is distinct from 'set_aside'
      order by s.issue_id, p.id desc) assigned
where i.id = assigned.issue_id and i.delegate_id is null;

-- The session whose branches this one starts from. A session forgets its predecessor when it delivers, so one that
-- still has a predecessor has delivered nothing since it took over, and is passed over.
create function source_of(session uuid) returns uuid language plpgsql stable as $$
declare
    passed uuid[] := '{}';
    source uuid := session;
    earlier uuid;
begin
    loop
        earlier := (select predecessor_id from sessions where id = source);
        exit when earlier is null or source = any (passed);
        passed := passed || source;
        source := earlier;
    end loop;
    return nullif(source, session);
end
$$;

-- migrate: rollback
