-- Test accounts that were made over HTTP. Only a row here makes an account one, and no name or externalId does.
create table lintel.fixture_sets (
  id uuid primary key,
  expires_at timestamptz not null,
  revocable_key uuid
);

create table lintel.fixture_accounts (
  account_id uuid primary key references lintel.accounts on delete cascade,
  set_id uuid not null references lintel.fixture_sets
);
create index on lintel.fixture_accounts (set_id);

-- A fixture account sees no members but those of its own set.
create or replace view lintel.member_names as
select id, name, set_id is not null as is_fixture
from lintel.accounts left join lintel.fixture_accounts on account_id = id
where coalesce(
  set_id = (select set_id from lintel.fixture_accounts where account_id = lintel.account_id()),
  not exists (select from lintel.fixture_accounts where account_id = lintel.account_id())
);
