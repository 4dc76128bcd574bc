-- name: show$
select json_build_object('repo', name, 'agent', (select resource from actors where id = r.reviewer_id))
from repos r where id = :id;

-- name: choose!
update repos set reviewer_id = :agent_id where id = :id;

-- name: due
select r.reviewer_id, t.session_id, t.sponsor_id, (select role from members where id = t.sponsor_id) as role,
       (select name from actors where id = t.agent_id) as delegate, array_agg(b.head order by r.id) as heads,
       jsonb_agg(array[r.name, b.base, b.head] order by r.name) as diffs
from task_states t
join sessions s on s.id = t.session_id and s.task_id = t.id and s.part is distinct from 'rival'
join issues i on i.id = t.issue_id and i.category = 'in_review'
join branches b on b.session_id = s.id and b.unmerged
join repos r on r.id = b.repo_id and r.reviewer_id <> t.agent_id
where t.id = :task_id and t.is_delegate and (select active from actors where id = t.sponsor_id)
group by r.reviewer_id, t.session_id, t.sponsor_id, t.agent_id;

-- name: open_session$
-- An agent that has work of its own on the issue keeps to that.
insert into sessions as s (workspace_id, issue_id, agent_id, predecessor_id, part, reviewed)
values (:workspace_id, :issue_id, :reviewer_id, :session_id, 'reviewer', :heads)
on conflict (issue_id, agent_id) do update
set (predecessor_id, part, reviewed) = (excluded.predecessor_id, excluded.part, excluded.reviewed)
where s.reviewed is distinct from excluded.reviewed
  and (s.part = 'reviewer' or not exists (select from branches where session_id = s.id and unmerged))
returning true;
