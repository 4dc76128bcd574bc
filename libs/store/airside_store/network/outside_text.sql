-- name: pass_on!
insert into outside_texts (issue_id)
select :issue_id where holds_outside_text((select session_id from tasks where id = :task_id))
on conflict do nothing;

-- name: take_from_sub_issues!
insert into outside_texts (issue_id)
select :issue_id from issues i
where parent_id = :issue_id and (select true from outside_texts where issue_id = i.id)
limit 1
on conflict do nothing;

-- name: mark!
insert into outside_texts (issue_id) values (:issue_id) on conflict do nothing;
