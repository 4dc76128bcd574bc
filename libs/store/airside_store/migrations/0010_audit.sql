-- The audit log
-- depends: 0002_events

-- migrate: apply
-- Events of these types are the audit log, and are never pruned.
create function is_audited(type text) returns boolean language sql immutable
return split_part(type, '.', 1) in (
        'account', 'agent', 'app', 'connector', 'enrolment', 'invitation', 'machine', 'member', 'repo', 'secret',
        'sign_in', 'skill', 'token', 'webhook', 'workspace')
    and type not in ('machine.online', 'machine.offline');

create index audited_events on events (workspace_id, position) where is_audited(type);

-- migrate: rollback
