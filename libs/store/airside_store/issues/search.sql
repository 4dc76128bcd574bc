-- name: page
-- The cursor is how many results came before.
select rank as cursor, (
    select json_build_object(
        'issue', i.resource, 'comment_id', hit.comment_id,
        'snippet', snippet(coalesce((select body from comments where id = hit.comment_id), i.body), :text))
    from issue_resources i where i.id = hit.issue_id) as resource
from coalesce(:cursor::text::int, 0) skipped,
     unnest(search(:workspace_id, :text, least(skipped + :limit, :most))) with ordinality hit (issue_id, comment_id, rank)
where rank > skipped and (select true from issues where id = hit.issue_id);
