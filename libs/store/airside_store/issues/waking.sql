-- name: count_wake$
update issues set automatic_wakes = case when :type = 'member' then 0 else automatic_wakes + 1 end
where id = :id returning automatic_wakes;

-- name: open_session^
insert into sessions (workspace_id, issue_id, agent_id) values (:workspace_id, :issue_id, :agent_id)
on conflict (issue_id, agent_id) do update set last_seq = sessions.last_seq
returning *;

-- name: take_start$
update issues i set awaiting_start = false
where id = :id and awaiting_start and category not in ('backlog', 'done', 'cancelled')
  and (select active from actors where id = i.delegate_id)
  and not exists (select from blockers b join issues x on x.id = b.blocker_id
                  where b.issue_id = i.id and x.category not in ('done', 'cancelled'))
returning true;
