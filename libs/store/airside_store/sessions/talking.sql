-- name: set_taken_over!
update sessions set taken_over_by = :by where id = :id;

-- name: machine_owner$
select owner_id from machines where id = :id;
