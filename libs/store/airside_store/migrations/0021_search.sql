-- Search
-- depends: 0020_issue_lists

-- migrate: apply
-- Chinese, Japanese and Korean, which are searched by single characters and by pairs.
create function cjk() returns text language sql immutable
return '\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff';

-- Without punctuation, PostgreSQL's parser cannot take `a_b`, `a.b` or `<a>` for a host, a file or a tag.
create function spaced_words(t text) returns text language sql immutable
return regexp_replace(t, '(?:[^[:alnum:] ]|[' || cjk() || '])+', ' ', 'g');

create function split_humps(t text) returns text language sql immutable
return regexp_replace(t, '(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})', ' ', 'g');

create function cjk_pieces(t text, size int) returns text[] language sql immutable
return array(
    select piece from regexp_split_to_table(t, '[^' || cjk() || ']+') run, lateral (
        select c || case size when 1 then '' else lead(c) over () end as piece from string_to_table(run, null) c) pieces
    where piece is not null);

-- English stems, identifiers both whole and in parts, and CJK pieces. Each step is skipped where it would add nothing.
create function search_words(t text) returns tsvector language plpgsql immutable parallel safe
set search_path from current as $$
declare
    spaced text;
    words tsvector;
begin
    if length(t) > 50200 then
        -- A tsvector holds 1 MB, so of a long text it keeps the distinct words that come first.
        return (
            select array_to_tsvector(coalesce(array_agg(word), '{}')) from (
                select word, sum(octet_length(word)) over (order by min(start), word) as bytes
                from generate_series(1, length(t), 50000) start,
                     unnest(tsvector_to_array(search_words(substr(t, start, 50200)))) word
                group by word) distinct_words
            where bytes < 1000000);
    end if;
    spaced := spaced_words(t);
    if spaced ~ '[a-zA-Z0-9][A-Z]' then
        spaced := spaced || ' ' || split_humps(spaced);
    end if;
    words := strip(to_tsvector('english', spaced));
    if octet_length(t) > length(t) and t ~ ('[' || cjk() || ']') then
        words := words || array_to_tsvector(cjk_pieces(t, 1) || cjk_pieces(t, 2));
    end if;
    return words;
end
$$;

-- Every word must match, whole or in its parts. With `unfinished`, the last may be the start of a word.
create function search_query(t text, unfinished boolean) returns tsquery language plpgsql immutable as $$
declare
    words text[] := array_remove(string_to_array(spaced_words(t), ' '), '');
    wanted tsquery := '';
    word tsquery;
    run text;
begin
    for i in 1..cardinality(words) loop
        word := plainto_tsquery('english', words[i]);
        if split_humps(words[i]) <> words[i] then
            word := word || plainto_tsquery('english', split_humps(words[i]));
        end if;
        if unfinished and i = cardinality(words) then
            word := word || (lower(words[i]) || ':*')::tsquery;
        end if;
        wanted := wanted && word;
    end loop;
    foreach run in array array_remove(regexp_split_to_array(t, '[^' || cjk() || ']+'), '') loop
        wanted := wanted && array_to_string(cjk_pieces(run, least(length(run), 2)), '&')::tsquery;
    end loop;
    return wanted;
end
$$;

-- A text index cannot give its newest matches first. So each row also holds words for its workspace and for the
-- spans of 512, 4,096, 32,768 and 262,144 rows that it lies in, and a search looks in ever wider spans until it has enough.
create function span_word(bits int, seq bigint) returns text language sql immutable parallel safe
return '#' || bits::text || '/' || (seq >> bits)::text;

create function place_words(workspace uuid, seq bigint) returns tsvector language sql immutable parallel safe
return array_to_tsvector(array[
    '#' || workspace::text, span_word(9, seq), span_word(12, seq), span_word(15, seq), span_word(18, seq)]);

-- Apart from `issues`, where every change of status would index the text again.
create table issue_words (
    issue_id uuid primary key references issues on delete cascade,
    number int not null,
    title tsvector not null,
    text tsvector not null
);

-- A title also keeps its words as they are written, for a search that is still being typed.
create function index_issue() returns trigger language plpgsql as $$
declare
    place tsvector := place_words(new.workspace_id, new.number);
    title tsvector := search_words(new.title) || place;
begin
    insert into issue_words
    values (new.id, new.number, title || strip(to_tsvector('simple', spaced_words(new.title))),
            title || search_words(new.body))
    on conflict (issue_id) do update set title = excluded.title, text = excluded.text;
    return null;
end
$$;
create trigger index_created after insert on issues for each row execute function index_issue();
create trigger index_edited after update of title, body on issues for each row
when (old.title <> new.title or old.body <> new.body) execute function index_issue();

-- Every search reads through the pending list, so it is kept short.
create index issue_titles on issue_words using gin (title) with (gin_pending_list_limit = 128);
create index issue_texts on issue_words using gin (text) with (gin_pending_list_limit = 128);
create index comment_texts on comments using gin ((search_words(body) || place_words(workspace_id, seq)))
with (gin_pending_list_limit = 128);

-- The branches have the same types, or PostgreSQL would work out `words` again for each comment that matches.
create view searchable as
select 'title' as source, issue_id, null::uuid as comment_id, number::bigint as seq, title as words from issue_words
union all
select 'text', issue_id, null::uuid, number::bigint, text from issue_words
union all
select 'comment', issue_id, id, seq, search_words(body) || place_words(workspace_id, seq) from comments;

create type search_hit as (issue_id uuid, comment_id uuid);

-- Each issue once: by its key, its title, its title as far as it is typed, its description, then its comments.
-- Within each of those, the newest first.
create function search(workspace uuid, t text, most int) returns search_hit[] language plpgsql
set work_mem = '32MB' set client_min_messages = warning as $$
declare
    whole tsquery := search_query(t, false);
    newest_issue bigint := (select last from issue_counters where workspace_id = workspace);
    hits search_hit[] := array(
        select (id, null)::search_hit from issues
        where workspace_id = workspace and number = substring(t from '([0-9]{1,9})$')::int
          and upper(t) in (key, number::text));
    step record;
    bits int;
    narrowed tsquery;
begin
    for step in
        select * from (values
            ('title', whole, newest_issue),
            ('title', search_query(t, true), 0),
            ('text', whole, newest_issue),
            ('comment', whole, (select last_value from comments_seq_seq))
        ) steps (source, query, newest) where numnode(query) > 0
    loop
        foreach bits in array '{9,12,15,18,null}'::int[] loop
            exit when cardinality(hits) >= most;
            continue when step.newest >> bits < 2;
            narrowed := step.query && ('#' || workspace)::tsquery;
            if bits is not null then
                narrowed := narrowed && (
                    span_word(bits, step.newest) || '|' || span_word(bits, step.newest - (1 << bits)))::tsquery;
            end if;
            hits := hits || array(
                select (issue_id, comment_id)::search_hit from (
                    select distinct on (issue_id) * from (
                        select issue_id, comment_id, seq from searchable
                        where source = step.source and words @@ narrowed offset 0) matches
                    where issue_id not in (select issue_id from unnest(hits))
                    order by issue_id, seq desc) latest
                order by seq desc limit most - cardinality(hits));
        end loop;
    end loop;
    return hits;
end
$$;

create function snippet(body text, t text) returns text language sql immutable
return (
    select concat(case when start > 1 then '…' end, trim(regexp_replace(substr(body, start, 160), '\s+', ' ', 'g')),
                  case when length(body) >= start + 160 then '…' end)
    from (select greatest(1, min(nullif(strpos(lowered, rtrim(word, 'i')), 0)) - 40) as start
          from lower(body) lowered, unnest(tsvector_to_array(search_words(t))) word) first_match);

-- migrate: rollback
