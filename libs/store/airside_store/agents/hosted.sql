-- name: host!
update agents set app_id = :app_id, endpoint_id = :endpoint_id where id = :id;

-- name: endpoint_of$
select endpoint_id from agents where id = :id;

-- name: is_new$
select not exists (select from prompts where session_id = :session_id and state = 'delivered');

-- name: silent
select t.id, t.workspace_id from tasks t, lateral (select * from sessions where id = t.session_id offset 0) s
where t.hosted and t.live and s.question_seq is null
  and now() - make_interval(secs => :seconds) > greatest(
      t.created_at, (select since from uptime),
      (select created_at from activities where session_id = s.id and seq = s.last_seq),
      (select max(created_at) from prompts where session_id = s.id));
