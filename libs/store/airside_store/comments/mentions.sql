-- name: mentionable
select id, type, name from actors where workspace_id = :workspace_id and active and type in ('member', 'agent');
