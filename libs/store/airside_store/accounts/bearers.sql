-- name: user_of^
select id as token_id, user_id, scopes, ceiling from tokens
where hash = :hash and kind in ('personal', 'browser') and (expires_at is null or expires_at > now());

-- name: members_of
select asked.place, found.* from unnest(:hashes::text[], :slugs::text[]) with ordinality asked (hash, slug, place),
lateral (
    select t.scopes, m.workspace_id, m.id as actor_id, m.id as member_id, m.role, null as task_id,
           m.id as voice, false as is_screened, false as asks
    from tokens t
    left join (members m join actors a on a.id = m.id and a.active)
        on m.user_id = t.user_id and m.workspace_id = (select id from workspaces where slug = asked.slug)
    where t.hash = asked.hash and t.kind in ('personal', 'browser') and (t.expires_at is null or t.expires_at > now())
    offset 0) found;

-- name: agent_of^
-- The token lives only as long as its attempt is the one at work.
select t.workspace_id, case when w.slug = coalesce(:slug, w.slug) then t.agent_id end as actor_id,
       t.sponsor_id as member_id, m.role, t.id as task_id, '{read,write}'::text[] as scopes, a.asks,
       case when w.sole_voice is not null or not x.shared then a.voice end as voice,
       w.sole_voice is null and not x.shared and a.voice is not null as is_screened
from attempts a
join tasks t on t.id = a.task_id and t.attempt = a.number and t.status in ('dispatched', 'running')
join workspaces w on w.id = t.workspace_id
join members m on m.id = t.sponsor_id
join machines x on x.id = a.machine_id
where a.token_hash = :hash;

-- name: app_of^
select m.workspace_id, case when w.slug = coalesce(:slug, w.slug) then g.app_id end as actor_id,
       m.id as member_id, m.role, null as task_id, t.scopes, false as is_screened, false as asks,
       -- One that hosts an agent is sent others' words, and may repeat them.
       case when not exists (select from agents where workspace_id = m.workspace_id and app_id = g.app_id) then m.id end as voice
from app_tokens t
join app_grants g on g.id = t.grant_id
join members m on m.id = g.member_id
join actors a on a.id = m.id and a.active
join workspaces w on w.id = m.workspace_id
where t.hash = :hash and t.kind = 'access' and t.expires_at > now();
