-- name: issues
select number, 0 as seq, (select resource from issue_resources where id = i.id) as resource
from jsonb_populate_record(null::issue_filter, :filter) f, lateral (
    select id, number from filtered_issues(:workspace_id, f) where number > :number order by number limit :limit) i
order by number;

-- name: comments
select number, seq, (select resource from comment_resources where id = page.id) as resource
from jsonb_populate_record(null::issue_filter, :filter) f, lateral (
    select i.number, c.seq, c.id from filtered_issues(:workspace_id, f) i, lateral (
        select id, seq from comments
        where issue_id = i.id and seq > case when i.number = :number then :seq::bigint else 0 end and not deleted
        order by seq limit :limit) c
    where i.number >= :number order by i.number, c.seq limit :limit) page
order by number, seq;
