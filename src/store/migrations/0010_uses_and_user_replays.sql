-- Nothing is written to the old form while it is carried over.
lock lintel.windows, lintel.quotas, lintel.holds, lintel.replays in exclusive mode;

-- What each limit has admitted, for one key, user, account or address. functions/limits.sql explains the slots.
create table lintel.uses (
  id text collate "C",
  lasting boolean,
  span bigint, -- with period, the limit as it was at the last write
  period text,
  moments bigint[] not null,
  totals bigint[] not null,
  primary key (id, lasting)
) partition by list (lasting);
alter table lintel.uses alter moments set storage external, alter totals set storage external;

-- A database crash forgets these, and in return admission does not wait for the disk.
create unlogged table lintel.brief_uses partition of lintel.uses for values in (false)
with (fillfactor = 30, toast_tuple_target = 8160);

create table lintel.lasting_uses partition of lintel.uses for values in (true)
with (fillfactor = 30, toast_tuple_target = 8160);

-- An id held its limit's length, and a window held the times at which its uses expire.
insert into lintel.uses (id, lasting, span, period, moments, totals)
select distinct on (id) id, span is null or span > 300000000, span, period, moments, totals
from (
  select
    named.id, span, null as period,
    0::bigint || array(select expiry - span from unnest(expiries[2:]) expiry) as moments, totals
  from lintel.windows old, lateral (
    select
      case
        when old.id like 'web %' then old.id
        when old.id like 'key-exchanges %' then split_part(old.id, ' ', 3) || ' (exchanges)'
        else regexp_replace(old.id, ' \S+$', '')
      end as id,
      case
        when old.id like 'web %' then 60000000
        when old.id like 'key-exchanges %' then split_part(old.id, ' ', 2)::bigint
        else (split_part(old.id, ' ', -1)::numeric * 1000)::bigint
      end as span
  ) named
  union all
  select regexp_replace(id, ' \S+$', ''), null, split_part(id, ' ', -1), array[0, moment], array[0, used]
  from lintel.quotas, lintel.clock() moment
  where expiry > moment
) carried
order by id, moments[cardinality(moments)] desc;

-- A replay was stored under its idempotency key alone, and now belongs to a user. That is the user of the audit row of
-- the same transaction or, where a restore has lost this link, the only one who could have made the call. Where several
-- could have, each gets a conflict: neither another's result nor a second charge.
create temporary table old_replays on commit drop as select xmin::text as transaction, * from lintel.replays;

create temporary table old_callers on commit drop as
select distinct account_id, detail ->> 'tool' as tool, xmin::text as transaction, user_id
from lintel.audit
where action = 'call' and (account_id, detail ->> 'tool') in (select account_id, tool from old_replays);

create function pg_temp.replay_key(user_name text, idempotency text) returns text
language sql
return encode(sha256(convert_to(json_build_array(user_name, idempotency)::text, 'UTF8')), 'hex');

delete from lintel.replays;
insert into lintel.replays (account_id, tool, idempotency_key, fingerprint, result, expires_at)
select
  account_id, tool, pg_temp.replay_key(user_id, idempotency_key),
  case when cardinality(users) = 1 then fingerprint else 'of an unknown user' end, result, expires_at
from (
  select old_replays.*, coalesce(same_transaction.users, same_tool.users, same_account.users) as users
  from old_replays
  left join (
    select account_id, tool, transaction, array_agg(user_id) as users from old_callers group by 1, 2, 3
  ) same_transaction using (account_id, tool, transaction)
  left join (
    select account_id, tool, array_agg(distinct user_id) as users from old_callers group by 1, 2
  ) same_tool using (account_id, tool)
  left join (
    select account_id, array_agg(distinct user_id) as users from lintel.keys group by 1
  ) same_account using (account_id)
) replay, unnest(users) user_id;

update lintel.holds
set idempotency_key = pg_temp.replay_key((select user_id from lintel.keys where id = key_id), idempotency_key)
where idempotency_key is not null;

drop function pg_temp.replay_key;

-- A table's policies can go by accident, as with "drop column ... cascade". This remembers that it was owned.
create table lintel.ownership (target regclass primary key);

-- Replaced by each of a service's migrations. As a constant it costs a statement nothing to read.
create function lintel.schema_version() returns integer
language sql stable
return 0;

-- Indexes and tables that a migration was let through with, because a later one seemed to mend them.
create table lintel.awaited_mends (id oid, name text primary key);
