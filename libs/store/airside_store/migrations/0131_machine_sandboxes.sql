-- The sandbox that each machine has in force
-- depends: 0120_chosen_machines

-- migrate: apply
drop view machine_resources;
alter table machines add column sandbox text;

create view machine_resources as
select m.*, json_build_object(
    'id', m.id, 'name', m.name, 'owner', (select resource from actors where id = m.owner_id),
    'shared', m.shared, 'sharing_requested', m.sharing_requested,
    'online', m.online, 'draining', m.draining, 'enrolled', m.enrolment_id is not null,
    'sandboxed', m.sandboxed, 'sandbox', m.sandbox,
    'hostname', m.hostname, 'platform', m.platform, 'version', m.version,
    'labels', m.labels, 'slots', m.slots, 'busy', (select count(*) from tasks where machine_id = m.id),
    'runtimes', array(select resource from runtime_resources where machine_id = m.id order by kind),
    'last_seen_at', m.renewed_at
) as resource
from machines m;

-- migrate: rollback
