-- name: facts^
-- All that decides a session's allow-list.
select holds_outside_text(:session_id) as outside_text,
    array(select host from session_hosts where session_id = :session_id and allowed_by is not null) as allowed,
    (select coalesce(jsonb_agg(r order by r.name), '[]')
     from session_repos x, lateral (
         select name, owner_id, url, remote, network, allowed_hosts from repos where id = x.repo_id offset 0) r
     where x.session_id = :session_id) as repos;
