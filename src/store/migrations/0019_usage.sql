-- Each day's successful calls, for billing. They are kept as long as the ledger: until the account is removed.
-- Instances add the calls that cost nothing. The others are summed from the ledger later, so that a paid call writes
-- nothing more. So is the past, since reading it here would hold this transaction's locks too long.
create table lintel.daily_usage (
  account_id uuid not null references lintel.accounts on delete cascade,
  day date not null,
  tool text collate "C" not null,
  calls bigint not null,
  credits numeric not null,
  primary key (account_id, day, tool)
) with (fillfactor = 80);

-- Its one row says how far the sums have come.
create table lintel.usage_mark (
  entry_id bigint primary key, -- they hold the ledger up to here, and a reader adds the rest
  activity_before timestamptz -- they still lack the calls that only lintel.activity has, which are older than this
);
insert into lintel.usage_mark values (0, now());

create view lintel.charged_calls as
select id, account_id, (at at time zone 'UTC')::date as day, coalesce(tool, '') collate "C" as tool, -amount as credits
from lintel.ledger where kind = 'call';

-- The last batch that each instance has added, so that one which is sent again is not added twice.
create table lintel.usage_writers (
  id uuid primary key,
  last_batch bigint not null,
  at timestamptz not null
);
