-- The epoch is another number after every commit that ends a token or changes whose it is. While it stands, admission
-- need not look at tokens. Each such transaction adds a mark of its own, so none waits for another. Marks are random,
-- so after a restore or a failover no number comes back with another meaning. 52 bits fit a JavaScript number.
create table lintel.epoch_marks (mark bigint primary key default uuid_hash_extended(gen_random_uuid(), 0) >> 12);
insert into lintel.epoch_marks default values;

create view lintel.epoch as select bit_xor(mark) as value from lintel.epoch_marks;

create function lintel.move_epoch() returns trigger
language plpgsql security definer set search_path = '' as $$
begin
  -- Once is enough for a transaction. A rollback to a savepoint takes this setting back with the mark.
  if current_setting('lintel.epoch_moved_in', true) = pg_current_xact_id()::text then
    return null;
  end if;
  perform set_config('lintel.epoch_moved_in', pg_current_xact_id()::text, true);
  -- At a stricter level, a mark that another has just deleted would fail the transaction.
  if current_setting('transaction_isolation') = 'read committed' then
    delete from lintel.epoch_marks where mark in (select mark from lintel.epoch_marks for update skip locked);
  end if;
  insert into lintel.epoch_marks default values;
  return null;
end $$;

-- These cover every column that lintel.live_tokens reads. A row whose tokens are dead already needs no move.
create trigger epoch_update after update on lintel.accounts for each row when (
  old.verified and (
    old.id is distinct from new.id
    or old.name is distinct from new.name
    or old.external_id is distinct from new.external_id
    or old.plan is distinct from new.plan
    or old.verified is distinct from new.verified
  )
) execute function lintel.move_epoch();

create trigger epoch_update after update on lintel.keys for each row when (
  old.revoked_at is null and (
    old.id is distinct from new.id
    or old.account_id is distinct from new.account_id
    or old.kind is distinct from new.kind
    or old.user_id is distinct from new.user_id
    or old.scopes is distinct from new.scopes
    or old.expires_at is distinct from new.expires_at
    or old.revoked_at is distinct from new.revoked_at
  )
) execute function lintel.move_epoch();

create trigger epoch_update after update on lintel.tokens for each row when (
  old.hash is distinct from new.hash
  or old.key_id is distinct from new.key_id
  or old.scopes is distinct from new.scopes
  or old.expires_at is distinct from new.expires_at
) execute function lintel.move_epoch();

create trigger epoch_delete after delete on lintel.accounts for each row execute function lintel.move_epoch();
create trigger epoch_delete after delete on lintel.keys for each row execute function lintel.move_epoch();
create trigger epoch_delete after delete on lintel.tokens for each row
when (old.expires_at is null or old.expires_at > now()) execute function lintel.move_epoch();

-- Accounts and keys cannot be truncated without the tokens.
create trigger epoch_truncate after truncate on lintel.tokens execute function lintel.move_epoch();

-- Also where session_replication_role is "replica", as in logical replication and in many a bulk script.
alter table lintel.accounts enable always trigger epoch_update, enable always trigger epoch_delete;
alter table lintel.keys enable always trigger epoch_update, enable always trigger epoch_delete;
alter table lintel.tokens
  enable always trigger epoch_update, enable always trigger epoch_delete, enable always trigger epoch_truncate;

-- The one definition of a token that works. The last two columns are new.
create or replace view lintel.live_tokens as
select
  token.hash,
  key.revision + account.revision as revision,
  key.id as key_id,
  key.user_id,
  case
    when token.scopes is null then key.scopes
    else array(select unnest(token.scopes) intersect select unnest(key.scopes))
  end as scopes,
  account.id as account_id,
  account.name as account_name,
  account.external_id,
  account.plan,
  least(key.expires_at, token.expires_at, 'infinity') as expires_at,
  case when key.kind = 'grant' then json_build_array(coalesce(token.scopes, key.scopes), key.scopes) end as app_scopes
from lintel.tokens token
join lintel.keys key on key.id = token.key_id
join lintel.accounts account on account.id = key.account_id
where account.verified
  and key.revoked_at is null
  and (key.expires_at is null or key.expires_at > now())
  and (token.expires_at is null or token.expires_at > now());
