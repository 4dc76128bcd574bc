-- name: page
select resource, created_at::text as cursor from note_proposal_resources
where workspace_id = :workspace_id and created_at > coalesce(:cursor::text::timestamptz, '-infinity')
order by created_at limit :limit;

-- name: propose$
insert into note_proposals (workspace_id, project_id, author_id, sponsor_id, body)
values (:workspace_id, :project_id, :actor_id, :member_id, :body) returning id;

-- name: find^
select * from note_proposal_resources where workspace_id = :workspace_id and id between :low and :high;

-- name: take$
delete from note_proposals where id = :id returning true;

-- name: add_to_notes!
update projects set notes = concat_ws(E'\n\n', nullif(notes, ''), :body::text) where id = :project_id;
