-- name: user_of$
select user_id from identities where issuer = :issuer and subject = :subject;

-- name: connect!
insert into identities (issuer, subject, user_id) values (:issuer, :subject, :user_id);
