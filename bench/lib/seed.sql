create schema bench;

-- Accounts and keys are numbered, and their ids and tokens follow from the numbers, as in seed.ts.
create function bench.id(kind text, number integer) returns uuid
language sql immutable
return md5(kind || number)::uuid;

-- Each account gets four keys, its credits and one note.
create function bench.add_accounts(first integer, last integer, plan_name text, credits bigint, daily bigint)
returns void
language sql as $$
  insert into lintel.accounts (id, name, plan)
  select bench.id('account', n), 'account-' || n, plan_name from generate_series(first, last) n;

  insert into lintel.ledger (account_id, kind, amount)
  select bench.id('account', n), 'grant', credits from generate_series(first, last) n;

  insert into notes (id, account_id, text)
  select bench.id('note', n), bench.id('account', n), 'Hello' from generate_series(first, last) n;

  insert into lintel.keys (id, account_id, name, scopes, daily_credits)
  select bench.id('key', n), bench.id('account', n / 4), 'Key', '{notes:read,notes:write}', daily
  from generate_series(first * 4, last * 4 + 3) n;

  insert into lintel.tokens (hash, key_id)
  select sha256(('lintel_' || lpad(n::text, 48, '0'))::bytea), bench.id('key', n)
  from generate_series(first * 4, last * 4 + 3) n;
$$;

-- Gives each of the first `accounts` a past of `calls` paid calls. It needs a superuser: it turns the ledger's triggers
-- off and does their work in bulk.
create function bench.add_history(accounts integer, calls integer) returns void
language plpgsql as $$
begin
  set local session_replication_role = replica;

  insert into lintel.ledger (account_id, kind, amount, balance, key_id, tool, request_id)
  select account_id, 'call', -1, balance - call, key_id, 'paid_echo', gen_random_uuid()
  from generate_series(1, calls) call, (
    select account_id, balance, bench.id('key', n * 4) as key_id
    from generate_series(0, accounts - 1) n join lintel.balances on account_id = bench.id('account', n)
    offset 0
  ) payer
  order by call;

  update lintel.balances set balance = balance - calls
  from generate_series(0, accounts - 1) n where account_id = bench.id('account', n);

  insert into lintel.daily_spending
  select bench.id('key', n * 4), lintel.today() - 1, calls from generate_series(0, accounts - 1) n;
end $$;
