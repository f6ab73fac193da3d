-- One account's own terms, which hold in place of its plan's.
create table lintel.own_limits (
  account_id uuid not null references lintel.accounts on delete cascade,
  name text not null,
  max integer check (max >= 0), -- null is no limit
  until timestamptz,
  primary key (account_id, name)
);

create trigger epoch_change after insert or update or delete on lintel.own_limits
for each row execute function lintel.move_epoch();
create trigger epoch_truncate after truncate on lintel.own_limits execute function lintel.move_epoch();
alter table lintel.own_limits enable always trigger epoch_change, enable always trigger epoch_truncate;

-- A change of an account's terms concerns no key.
alter table lintel.audit alter key_id drop not null;

-- How far each token bucket was from full at one moment. functions/levels.sql explains the unit.
create table lintel.token_buckets (
  id text collate "C",
  lasting boolean,
  span bigint not null,
  debt numeric not null,
  at bigint not null,
  full_at numeric not null,
  primary key (id, lasting)
) partition by list (lasting);

create unlogged table lintel.brief_token_buckets partition of lintel.token_buckets for values in (false)
with (fillfactor = 30);

create table lintel.lasting_token_buckets partition of lintel.token_buckets for values in (true) with (fillfactor = 30);

-- A request's place under a limit on running calls. It is logged, because its call outlives a crash here.
create table lintel.seats (
  id text collate "C",
  holder uuid,
  expiry bigint not null,
  primary key (id, holder)
);
