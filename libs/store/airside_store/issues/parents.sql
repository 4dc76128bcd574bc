-- name: take_wake^
update issues i set awaits_sub_issues = false
where id = :id and case when awaits_sub_issues then not has_awaited_sub_issues(id, delegate_id)
                        else delegate_id is not null and not exists (
                            select from issues where parent_id = i.id and category not in ('done', 'cancelled')) end
returning
    not awaiting_start and category not in ('backlog', 'done', 'cancelled')
        and (select count(*) = 2 from actors where id in (i.delegate_id, i.sponsor_id) and active)
        and not exists (select from tasks where id = :task_id and issue_id = i.id and agent_id = i.delegate_id) as can_wake,
    -- The wake is in Airside's own voice, so it quotes no title but the sponsor's.
    (select string_agg(
         case when (select sole_voice from workspaces where id = i.workspace_id) is not null
                   then format('- %s (%s): %s', key, status, title)
              when voice = i.sponsor_id and not exists (select from wordings where subject_id = listed.id and field = 'title')
                   then format('- %s (%s): %s', key, category, title)
              else format('- %s (%s)', key, category) end, E'\n' order by number)
     from (select * from issues where parent_id = i.id order by number limit 200) listed) as sub_issues;

-- name: abandoned
select id, workspace_id from issues where awaits_sub_issues and not has_awaited_sub_issues(id, delegate_id) limit 500;
