-- Readers pass over a hold that has expired. Whoever spends what it held deletes it first, so a hold that is still there
-- is still good: its call may renew it or commit, however late.

create or replace function lintel_release.credit_status(
  account uuid, key uuid, today date, live_after timestamptz default now()
)
returns table (balance bigint, held bigint, daily_limit bigint, used_today bigint, trial_ends_at timestamptz)
language sql stable as $$
  select
    coalesce((select balance from lintel.balances where account_id = account), 0), -- an anonymous caller has no row
    open.held,
    (select daily_credits from lintel.keys where id = key),
    open.held_today + coalesce((select spent from lintel.daily_spending where key_id = key and day = today), 0),
    (select trial_ends_at from lintel.accounts where id = account)
  from (
    select
      coalesce(sum(amount), 0)::bigint as held,
      coalesce(sum(amount) filter (where key_id = key and day = today), 0)::bigint as held_today
    from lintel.holds
    where account_id = account and expires_at > live_after
  ) open
$$;

-- An idempotency key as it is stored: it belongs to the user who sent it, since a result may show that user's rows.
create or replace function lintel_release.replay_key(user_name text, idempotency text) returns text
language sql stable
return case
  when idempotency is not null
  then encode(sha256(convert_to(json_build_array(user_name, idempotency)::text, 'UTF8')), 'hex')
end;

-- What became of an earlier call with this replay key: `replay`, `running`, `conflict`, or null if there was none.
create or replace function lintel_release.earlier_call(
  account uuid, tool_name text, idempotency text, arguments text, live_after timestamptz default now()
) returns json
language plpgsql as $$
begin
  return (
    select json_build_object('outcome', case when fingerprint = arguments then outcome else 'conflict' end, 'result', result)
    from (
      select 'replay' as outcome, fingerprint, result from lintel.replays
      where account_id = account and tool = tool_name and idempotency_key = idempotency and expires_at > clock_timestamp()
      union all
      select 'running', fingerprint, null from lintel.holds
      where account_id = account and tool = tool_name and idempotency_key = idempotency and expires_at > live_after
    ) earlier
    limit 1
  );
end $$;

-- Says whether there were any. It skips a hold that is being renewed or settled.
create or replace function lintel_release.end_expired_holds(account uuid) returns boolean
language plpgsql as $$
begin
  delete from lintel.holds where account_id = account and request_id in (
    select request_id from lintel.holds where account_id = account and expires_at <= clock_timestamp() for update skip locked
  );
  return found;
end $$;

-- Holds `cost`, and for a metered call as much more of `most` as there is room for. `cost` is null for a free call, which
-- holds nothing but its idempotency key.
create or replace function lintel_release.hold(
  account uuid, key uuid, request text, cost bigint, lifetime_ms bigint, tool_name text, idempotency text, arguments text,
  most bigint default null, its_caps jsonb default null, allowance_rule jsonb default null
) returns json
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  wanted constant bigint := coalesce(most, cost, 0);
  has_allowance boolean;
  today date;
  refusal json;
  status record;
  budget bigint;
  bounds jsonb;
begin
  -- A hold lost in a crash only fails its call, and the charge that follows it flushes both.
  set local synchronous_commit = off;
  select allowance > 0 or allowance_rule is not null into has_allowance from lintel.balances
  where account_id = account for no key update;
  today := lintel.today();

  -- Expired holds count too, and are ended only when they may be in the way.
  loop
    refusal := null;
    budget := wanted;
    bounds := '[]';
    if idempotency is not null then
      refusal := lintel_release.earlier_call(account, tool_name, idempotency, arguments, '-infinity');
    end if;
    if refusal is null and cost is not null then
      if has_allowance then
        perform lintel_release.renew_allowance(account, allowance_rule);
      end if;
      select * into status from lintel_release.credit_status(account, key, today, '-infinity');
      if status.trial_ends_at <= clock_timestamp() then
        refusal := json_build_object('outcome', 'trial_ended', 'endedAt', status.trial_ends_at);
      elsif its_caps is not null or least(status.daily_limit - status.used_today, status.balance - status.held) < wanted then
        bounds := lintel_release.bounds_below(wanted, account, key, today, its_caps, allowance_rule);
        budget := least(wanted, (select min((bound ->> 'room')::bigint) from jsonb_array_elements(bounds) bound));
        if budget < cost then
          refusal := json_build_object('outcome', 'bounded', 'bounds', bounds);
        end if;
      end if;
    end if;
    exit when refusal is null and budget = wanted;
    exit when not lintel_release.end_expired_holds(account);
  end loop;
  if refusal is not null then
    return refusal;
  end if;

  insert into lintel.holds values (
    account, request, key, budget, today, clock_timestamp() + lifetime_ms * interval '1 ms', tool_name, idempotency, arguments,
    its_caps
  );
  return json_build_object('outcome', 'held', 'budget', budget, 'bounds', bounds);
end $$;

-- Renews the holds that are `kept` and releases the others. A locked one is being settled or ended, and is skipped.
create or replace function lintel_release.keep_holds(accounts uuid[], requests text[], kept boolean[], lease_ms bigint)
returns void
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
begin
  set local synchronous_commit = off;
  for hold in 1 .. cardinality(accounts) loop
    perform from lintel.holds where account_id = accounts[hold] and request_id = requests[hold] for update skip locked;
    continue when not found;
    if kept[hold] then
      update lintel.holds set expires_at = clock_timestamp() + lease_ms * interval '1 ms'
      where account_id = accounts[hold] and request_id = requests[hold];
    else
      delete from lintel.holds where account_id = accounts[hold] and request_id = requests[hold];
    end if;
  end loop;
end $$;

-- The last statement of every acting call. `charge` is null for a free one. Returns null, or the limits on credits that
-- are not enforced and that it went past.
create or replace function lintel_release.finish_call(
  account uuid, key uuid, user_name text, request text, tool_name text, charge bigint, reply text, replay_ms bigint,
  allowance_rule jsonb default null
) returns text[]
language plpgsql
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  held lintel.holds;
  passed text[];
begin
  if charge is not null or reply is not null then
    perform from lintel.balances where account_id = account for no key update;
    -- A charge belongs to the period in which it is made. The hold is still there, and keeps what it needs.
    if allowance_rule is not null then
      perform lintel_release.renew_allowance(account, allowance_rule);
    end if;
    delete from lintel.holds
    where account_id = account and request_id = request and amount >= coalesce(charge, 0)
    returning * into held;
    if not found then
      -- It went unrenewed, so the instance or the database stalled or crashed: an outage, and the caller may retry.
      raise 'the call''s hold has expired or was lost, so its credits may be spent already' using errcode = 'crash_shutdown';
    end if;

    if charge > 0 then
      insert into lintel.ledger (account_id, kind, amount, key_id, tool, request_id)
      values (account, 'call', -charge, key, tool_name, request);
      insert into lintel.daily_spending as stored values (key, held.day, charge)
      on conflict (key_id, day) do update set spent = stored.spent + excluded.spent;
      if held.caps is not null then
        passed := lintel_release.charge_caps(held.caps, charge);
      end if;
    end if;

    if held.idempotency_key is not null then
      insert into lintel.replays
      values (account, tool_name, held.idempotency_key, held.fingerprint, reply, clock_timestamp() + replay_ms * interval '1 ms')
      on conflict (account_id, tool, idempotency_key) do update
      set fingerprint = excluded.fingerprint, result = excluded.result, expires_at = excluded.expires_at;
    end if;
  end if;

  insert into lintel.audit (account_id, key_id, user_id, action, detail)
  values (account, key, user_name, 'call', jsonb_build_object('tool', tool_name, 'requestId', request, 'credits', charge));
  return passed;
end $$;
